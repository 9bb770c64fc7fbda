/* The lines that need counters which no test machine has. */
#include "report/perf_stat.h"

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "seeded.h"

static struct result result;

static void finish(void)
{
	result_finish(&result);
}

TestSuite(perf_stat, .fini = finish);

static void add_event(const char *meaning, enum mode mode, struct counter counter)
{
	size_t index = result_add_event(
		&result, &(struct quantity){ (char *)meaning, (char *)meaning, .mode = mode });
	if (!index)
		region_add_part(&result, &result.total)->tally.calls = 1;
	result.total.parts.items[0].tally.counters[index] = counter;
}

static void add_count(const char *meaning, uint64_t sum)
{
	add_event(meaning, MODE_ALL, (struct counter){ NULL, sum, 50, 50 });
}

static char *printed(enum perf_format format)
{
	char *text;
	size_t size;
	struct perf_report report = { open_memstream(&text, &size), format, ",", "'x'" };
	perf_print_total(&report, &result, NULL);
	fclose(report.out);
	return text;
}

static void expect_line(enum perf_format format, const char *line)
{
	AUTO_FREE char *text = printed(format);
	cr_expect(strstr(text, line), "%s lacks %s", text, line);
}

Test(perf_stat, misses_are_a_share_of_their_accesses)
{
	add_count("branches", 400);
	add_count("branch-misses", 10);
	add_count("cache-references", 8);
	add_count("cache-misses", 1);
	add_count("LLC-load-misses", 3);
	add_count("LLC-loads", 4);
	add_count("dTLB-load-misses", 3);
	expect_line(PERF_CSV, "10,,branch-misses,50,100.00,2.50,of all branches\n");
	expect_line(PERF_CSV, "3,,LLC-load-misses,50,100.00,75.00,of all LL-cache accesses\n");
	expect_line(PERF_CSV, "3,,dTLB-load-misses,50,100.00,,\n");
	expect_line(PERF_PLAIN, " #    2.50% of all branches        \n");
	expect_line(PERF_PLAIN, " #   12.500 % of all cache refs    \n");
}

Test(perf_stat, a_ratio_never_mixes_modes_or_reads_a_null)
{
	add_count("instructions", 300);
	add_event("cycles", MODE_USER, (struct counter){ NULL, 100, 50, 50 });
	add_event("cycles", MODE_ALL, (struct counter){ "void", 100, 50, 50 });
	expect_line(PERF_CSV, "300,,instructions,50,100.00,,\n");
}

Test(perf_stat, stalls_add_a_line_whose_fields_stay_in_their_columns)
{
	add_count("cycles", 200);
	add_count("stalled-cycles-frontend", 50);
	add_count("stalled-cycles-backend", 100);
	add_count("instructions", 400);
	expect_line(PERF_CSV, ",25.00,frontend cycles idle\n");
	expect_line(PERF_CSV, "100.00,2.00,insn per cycle\n,,,,,0.25,stalled cycles per insn\n");
	expect_line(PERF_JSON, "}\n{\"metric-value\" : 0.250000, \"metric-unit\" : \"stalled");
}

Test(perf_stat, a_share_just_below_the_whole_still_shows)
{
	add_event("cycles", MODE_ALL, (struct counter){ NULL, 7, 1000000, 999999 });
	expect_line(PERF_PLAIN, "(99.99%)\n");
	expect_line(PERF_CSV, "7,,cycles,999999,99.99,,\n");
}

Test(perf_stat, any_name_and_count_give_a_line_of_json)
{
	struct seeded seeded = { { 1 } };
	for (int round = 0; round < 500; round++) {
		char name[12] = "";
		for (size_t i = 0; i + 1 < sizeof name; i++)
			name[i] = (char)(1 + seeded_below(&seeded, 255));
		uint64_t sum = seeded_bits(&seeded) >> 11;
		add_count(name, sum);
		AUTO_FREE char *text = printed(PERF_JSON);
		json_auto_t *line = json_loads(text, 0, NULL);
		cr_assert(line, "%s", text);
		const char *value = json_string_value(json_object_get(line, "counter-value"));
		cr_assert_eq(strtoull(value, NULL, 10), sum);
		finish();
	}
}
