#include "doctor/screen.h"

#include "report/grid.h"

static void print_abilities(const struct diagnosis *diagnosis, FILE *out)
{
	const struct properties *settings = &diagnosis->settings;
	fprintf(out, "%s, Linux %s, as %s\n\n", properties_get(settings, "cpu"),
		properties_get(settings, "kernel"), properties_get(settings, "privilege"));
	EACH(ability, diagnosis->abilities)
		fprintf(out, "%-20s %s%s%s\n", ability->name, ability->available ? "yes" : "no",
			ability->detail ? ": " : "", ability->detail ?: "");
	fputs(diagnosis->obstacles.count ? "\nIn the way\n" : "\nNothing is in the way.\n", out);
	EACH(obstacle, diagnosis->obstacles)
		fprintf(out, "  %s: %s\n    %s\n", obstacle->name, obstacle->effect,
			obstacle->remedy);
}

static void print_checks(const struct diagnosis *diagnosis, FILE *out)
{
	CLEANUP(grid_finish) struct grid grid = { 0 };
	grid_column(&grid, "check", false);
	grid_column(&grid, "measured", true);
	grid_column(&grid, "should be", false);
	grid_column(&grid, "", false);
	EACH(check, diagnosis->checks) {
		if (check->outcome == CHECK_SKIPPED)
			continue;
		AUTO_FREE char *least = amount_text(check->least, NULL),
			       *most = amount_text(check->most, NULL);
		grid_cell(&grid, "%s", check->what);
		grid_amount(&grid, check->measured, NULL);
		grid_cell(&grid, "%s to %s", least, most);
		grid_cell(&grid, "%s", check->outcome == CHECK_OK ? "ok" : "WRONG");
	}
	fputc('\n', out);
	grid_print_text(&grid, out);
}

void screen_print(const struct diagnosis *diagnosis, FILE *out)
{
	print_abilities(diagnosis, out);
	print_checks(diagnosis, out);
	fputc('\n', out);
	EACH(check, diagnosis->checks)
		if (check->outcome == CHECK_WRONG && check->reason)
			fprintf(out, "%s: %s\n", check->name, check->reason);
	size_t wrong = diagnosis_count(diagnosis, CHECK_WRONG),
	       skipped = diagnosis_count(diagnosis, CHECK_SKIPPED);
	if (wrong)
		fprintf(out, "%zu of %zu checks failed: do not trust those counters here.", wrong,
			diagnosis->checks.count - skipped);
	else
		fprintf(out, "All %zu checks passed.", diagnosis->checks.count - skipped);
	if (skipped)
		fprintf(out, " Skipped for want of their events: %zu.", skipped);
	fputc('\n', out);
}
