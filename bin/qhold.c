#include "pbs.h"

static const char help[] = "usage: qhold [-h TYPES] ID...\n"
			   "Keeps jobs from starting, until qrls.\n";

int
main(int argc, char *argv[])
{
	return change_hold(argc, argv, RECORD_HOLD, help);
}
