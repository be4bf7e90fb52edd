#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/hostlist.h"
#include "base/program.h"
#include "base/ranges.h"
#include "base/units.h"
#include "node/hardware.h"

#define AMOUNTS "cores: %u\nsockets: %u\nmem: %" PRIu64 "mb\ngpus: %u\n"
#define PROCESSOR "# cpu %u is on core %u\n"

void
machine_format(struct buf *out, const struct machine *machine)
{
	const struct hardware *has = &machine->hardware;

	buf_printf(out, AMOUNTS, has->cores, has->sockets, (uint64_t)(has->mem / MIB), has->gpus);
	for (size_t i = 0; i < machine->processor_count; i++)
		buf_printf(out, PROCESSOR, machine->processors[i].cpu, machine->processors[i].core);
}

/* hwloc may have warnings of its own before the answer. */
static bool
machine_parse(struct machine *machine, const char *text)
{
	struct hardware *has = &machine->hardware;
	struct processor next;

	if ((text = strstr(text, "cores: ")) == NULL ||
		sscanf(text, AMOUNTS, &has->cores, &has->sockets, &has->mem, &has->gpus) != 4)
		return false;
	has->mem *= MIB;
	while ((text = strchr(text, '#')) != NULL &&
		sscanf(text++, PROCESSOR, &next.cpu, &next.core) == 2)
		*PUSH(machine->processors, machine->processor_count) = next;
	return true;
}

int
machine_detect(struct machine *machine, struct error *e)
{
	struct buf said = { 0 };
	struct child probe;
	int rc = program_start(&probe, "creel-hardware", -1, -1, environ, e);

	*machine = (struct machine){ 0 };
	if (rc == 0 &&
		(program_hear(&probe, &said) != 0 || !machine_parse(machine, buf_text(&said))))
		rc = error_set(e, "cannot detect the hardware: %.*s",
			(int)strcspn(buf_text(&said), "\n"), buf_text(&said));
	buf_free(&said);
	return rc;
}

void
machine_free(struct machine *machine)
{
	free(machine->processors);
	*machine = (struct machine){ 0 };
}

void
machine_cpus(const struct machine *machine, uint32_t node_cores, const struct coreset *chosen,
	struct buf *out)
{
	bool counts_threads = node_cores > machine->hardware.cores;
	int64_t previous = -1;

	if (node_cores > machine->processor_count)
		return;
	for (uint32_t i = 0; i < machine->processor_count; i++) {
		uint32_t core = counts_threads ? i : machine->processors[i].core;

		if (!coreset_has(chosen, core))
			continue;
		if (core == previous)
			buf_putc(out, ',');
		else
			buf_printf(out, "%s%u=", previous == -1 ? "" : " ", core);
		buf_number(out, machine->processors[i].cpu);
		previous = core;
	}
}

bool
cpus_parse(const char *text, const char *cores, cpu_set_t *set)
{
	bool wanted = true;
	uint64_t number;

	CPU_ZERO(set);
	for (; digits_scan(&text, &number); text += *text != '\0')
		if (*text == '=')
			wanted = cores == NULL || ranges_position(cores, number) != -1;
		else if (wanted)
			CPU_SET(number, set);
	return CPU_COUNT(set) > 0;
}

const char *
host_node_name(const struct state *state_or_null, struct pool *pool)
{
	char name[HOST_NAME_MAX + 1] = "";

	gethostname(name, sizeof name - 1);
	if (state_or_null == NULL || node_find(state_or_null, name) == NULL)
		name[strcspn(name, ".")] = '\0';
	return pool_strdup(pool, name_valid(name) ? name : "localhost");
}
