#include "pbs.h"

static const char help[] = "usage: qrls [-h TYPES] ID...\n"
			   "Lets held jobs start.\n";

int
main(int argc, char *argv[])
{
	return change_hold(argc, argv, RECORD_RELEASE, help);
}
