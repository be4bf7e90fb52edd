/*
 * hello [abort | crash | vanish]: each rank prints what it learns of the others, unless
 * the last is to fail in one of these ways.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void
fail(const char *how)
{
	if (strcmp(how, "abort") == 0)
		MPI_Abort(MPI_COMM_WORLD, 7);
	if (strcmp(how, "crash") == 0)
		raise(SIGKILL);
	if (strcmp(how, "vanish") == 0)
		_Exit(0);
}

int
main(int argc, char *argv[])
{
	int rank, size, sum, neighbours, known, *command;
	MPI_Comm node;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (argc > 1 && rank == size - 1)
		fail(argv[1]);
	MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
	MPI_Comm_size(node, &neighbours);
	MPI_Comm_free(&node);
	MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &command, &known);
	printf("%d/%d sum=%d shared=%d command=%d node=%s\n", rank, size, sum, neighbours,
		known ? *command : -1, getenv("CREEL_NODE"));
	return MPI_Finalize();
}
