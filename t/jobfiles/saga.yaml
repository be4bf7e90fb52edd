Executable: /bin/echo
Arguments: [-n, hello]
Environment: [A=1]
SPMDVariation: MPI
TotalCPUCount: 16
ProcessesPerHost: 4
ThreadsPerProcess: 2
TotalPhysicalMemory: 1024
WallTimeLimit: 600
Interactive: False
