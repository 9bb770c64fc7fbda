#include "results/merge_input.h"

#include <stdlib.h>

#include "base/shell.h"
#include "results/migration.h"
#include "results/run_ids.h"

void merge_input_init(struct merge_input *input, struct result *result, const char *path)
{
	*input = (struct merge_input){
		path,
		shell_line(&result->command),
		.total_count = result->total.all.calls,
		.entry_count = result->regions.count + result->events.count,
		.altered = result->self || result->net,
	};
	properties_copy(&input->settings, &result->settings);
	EACH(setting, result->settings)
		input->altered |= text_starts_with(setting->name, "report_");
	EACH(point, result->points)
		properties_copy(APPEND(input->points), &(*point)->params);
	if (!input->points.count)
		APPEND(input->points);
	if (!result->run_ids.count)
		result_infer_run_id(result, path);
	if (result->run_ids.count == 1) {
		input->process = result_get_process_key(result, false);
		input->parent_process = result_get_process_key(result, true);
	}
	EACH(run_id, result->run_ids)
		run_id_copy(APPEND(input->run_ids), run_id);
}

void merge_input_restore_ids(const struct merge_input *input, struct result *result)
{
	if (!result->run_ids.count)
		run_id_copy(APPEND(result->run_ids), input->run_ids.items);
}

void merge_inputs_finish(struct merge_inputs *inputs)
{
	EACH(input, *inputs) {
		EACH(point, input->points)
			properties_finish(point);
		EACH(run_id, input->run_ids)
			run_id_finish(run_id);
		free(input->points.items);
		free(input->run_ids.items);
		properties_finish(&input->settings);
		free(input->command);
		free(input->process);
		free(input->parent_process);
	}
	free(inputs->items);
}
