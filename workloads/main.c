/* Finds the workload and runs it. */
#include <argp.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "options.h"

static const struct workload *const workloads[] = {
	&page_walk_workload, &copy_workload,	     &latency_workload, &bandwidth_workload,
	&same_set_workload,  &instructions_workload, &matmul_workload,
};

const char *argp_program_version = "perfroi-workload " PERFROI_VERSION;

/* Gives the index of the workload's name, or exits with the help that lists them. */
static int find_name(int argc, char **argv)
{
	struct argp_option rows[LENGTH(workloads) + 1] = { 0 };
	for (size_t i = 0; i < LENGTH(workloads); i++)
		rows[i] = (struct argp_option){ workloads[i]->name,
						.flags = OPTION_DOC | OPTION_NO_USAGE,
						.doc = workloads[i]->summary };
	const struct argp argp = {
		rows,
		NULL,
		"WORKLOAD [OPTION...]",
		"Programs whose behaviour is known, with their regions marked.\v"
		"'perfroi-workload WORKLOAD --help' lists a workload's options.\n\n"
		"Example: perfroi run -- perfroi-workload page-walk --size 32M",
	};
	int name = argc;
	argp_err_exit_status = EXIT_OWN_FAILURE;
	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, &name, NULL);
	if (name == argc) {
		argp_help(&argp, stderr, ARGP_HELP_STD_HELP, "perfroi-workload");
		exit(EXIT_OWN_FAILURE);
	}
	return name;
}

/* Reads each page of the program, so that no region takes a fault on its code or constants. */
static __attribute__((no_sanitize("address"))) int page_in(struct dl_phdr_info *program,
							   size_t size, void *unused)
{
	(void)size, (void)unused;
	for (int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
		uintptr_t start = program->dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_R)
			for (uintptr_t at = start & -4096; at < start + segment->p_filesz;
			     at += 4096)
				(void)*(const volatile char *)at;
	}
	return 1; /* the program comes first, and its libraries are left alone */
}

int main(int argc, char **argv)
{
	int name = find_name(argc, argv);
	const struct workload *nearest = workloads[0];
	for (size_t i = 1; i < LENGTH(workloads); i++)
		if (text_distance(argv[name], workloads[i]->name) <
		    text_distance(argv[name], nearest->name))
			nearest = workloads[i];
	struct error error = { 0 };
	if (strcasecmp(argv[name], nearest->name) != 0) {
		fail(&error,
		     "there is no workload '%s'; the nearest is '%s', and --help lists them all",
		     argv[name], nearest->name);
	} else {
		AUTO_FREE char *title = xasprintf("perfroi-workload %s", nearest->name);
		argv[name] = title;
		struct settings settings = options_parse(nearest, argc - name, argv + name);
		dl_iterate_phdr(page_in, NULL);
		if (nearest->run(&settings, &error))
			return 0;
		fail(&error, "%s: %s", nearest->name, error.message);
	}
	AUTO_FREE char *message = text_printable(error.message);
	fprintf(stderr, "perfroi-workload: %s\n", message);
	return EXIT_OWN_FAILURE;
}
