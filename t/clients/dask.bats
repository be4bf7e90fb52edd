load clients

@test "dask-jobqueue scales up, computes, scales down, and cancels what is left" {
	conda_python dask_scale.py >said
	equal "$(cat said)" "workers 1.creel 2.creel 3.creel
sum 328350
after shrinking 1024"
	contains "$(outcomes)" "dask-worker cancelled"
	equal "$(creel-stat -H)" ""
	equal "$(field 1 cores,mem,limit | xargs)" "1 954mb 10m"
}
