/* How the text of each option becomes a field of the description. Private to this folder. */
#ifndef CREEL_DESCRIBE_VALUES_H
#define CREEL_DESCRIBE_VALUES_H

#include "describe/description.h"

/* The text lives in the job's pool. field is where the table of options points. */
typedef int value_reader(struct description *job, void *field, const char *text, struct error *e);

value_reader read_flag, read_count, read_amount, read_size, read_text, read_label;
value_reader read_nodes, read_select, read_place, read_resource, read_order, read_offers;
value_reader read_time, read_begin, read_warn, read_priority, read_array;
value_reader read_after, read_after_ok, read_after_fail, read_after_start;
value_reader read_variable, read_umask, read_directives;
value_reader read_account, read_project, read_mail, read_mail_to;

#endif
