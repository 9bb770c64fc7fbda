#include "results/diagnosis.h"

#include <stdlib.h>

#include "results/json_fields.h"

const char *const check_outcome_names[3] = { "ok", "wrong", "skipped" };

size_t diagnosis_count(const struct diagnosis *diagnosis, enum check_outcome outcome)
{
	size_t count = 0;
	EACH(check, diagnosis->checks)
		count += check->outcome == outcome;
	return count;
}

static json_t *json_of_check(const struct check *check)
{
	return json_pack("{sssssssosososo}", "name", check->name, "what", check->what, "outcome",
			 check_outcome_names[check->outcome], "measured",
			 json_of_real(check->measured), "least", json_of_real(check->least), "most",
			 json_of_real(check->most), "reason", json_of_text(check->reason));
}

void diagnosis_write(const struct diagnosis *diagnosis, FILE *out)
{
	json_t *abilities = must(json_object()), *obstacles = must(json_array()),
	       *checks = must(json_array());
	EACH(ability, diagnosis->abilities)
		json_object_set_new(abilities, ability->name,
				    json_pack("{sbso}", "available", ability->available, "detail",
					      json_of_text(ability->detail)));
	EACH(obstacle, diagnosis->obstacles)
		json_array_append_new(obstacles,
				      json_pack("{ssssss}", "name", obstacle->name, "effect",
						obstacle->effect, "remedy", obstacle->remedy));
	EACH(check, diagnosis->checks)
		json_array_append_new(checks, json_of_check(check));
	json_auto_t *root =
		must(json_pack("{sssisbsosososo}", "format", "perfroi-doctor", "version", 1, "ok",
			       !diagnosis_count(diagnosis, CHECK_WRONG), "settings",
			       json_of_properties(&diagnosis->settings), "abilities", abilities,
			       "obstacles", obstacles, "checks", checks));
	json_dumpf(root, out, JSON_INDENT(1) | JSON_REAL_PRECISION(12));
	fputc('\n', out);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
	properties_finish(&diagnosis->settings);
	free(diagnosis->abilities.items);
	free(diagnosis->obstacles.items);
	free(diagnosis->checks.items);
}
