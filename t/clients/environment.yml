channels: [conda-forge, nodefaults]
dependencies: [python=3.12, dask-jobqueue=0.9, parsl]
