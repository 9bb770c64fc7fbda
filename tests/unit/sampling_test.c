/* The way from a ring buffer to a report, on records made as the kernel documents them. */
#include <criterion/criterion.h>
#include <sys/param.h>

#include "base/clock.h"
#include "report/view.h"
#include "sampling/collector.h"
#include "seeded.h"

enum { RING_WORDS = 64, AUX_BYTES = 256, CPUS = 3, PID = 7, OPENS_AT = 1000 };
#define IDS ((uint64_t)PID << 32 | PID)
#define OTHER_IDS (IDS + (1ull << 32 | 1))
#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, LENGTH(((const uint64_t[]){ __VA_ARGS__ }))
#define AT(function, offset) ((uintptr_t)(function) + (offset))
/* Not the address of a local variable, which AddressSanitizer may move off the stack. */
#define STACK_ADDRESS ((uintptr_t)__builtin_frame_address(0))

/* One event, with small rings, in a process that has our own mappings. Its one region opens late.
 */
static struct rig {
	struct sampling sampling;
	struct collector collector;
	struct rings rings;
	struct result result;
	struct region *region;
	struct perf_event_mmap_page pages[CPUS];
	uint64_t data[CPUS][RING_WORDS];
	unsigned char aux[AUX_BYTES];
} rig;

static struct region *region_at(void *context, pid_t tid, uint64_t time)
{
	(void)context;
	return tid == PID && time >= OPENS_AT ? rig.region : NULL;
}

static void set_up(enum record_format format, uint64_t fields)
{
	rig.sampling.options = (struct sampling_options){ .addresses = true, .weights = true };
	*APPEND(rig.sampling.events) = (struct sampled_event){ NULL,   xstrdup("made"),
							       format, 1,
							       0,      RECORD_BASICS | fields };
	collector_init(&rig.collector, &rig.sampling);
	rig.collector.region_at = region_at;
	AUTO_FREE char *maps = text_of_file("/proc/self/maps");
	spaces_adopt(&rig.collector.places.spaces, PID, clock_now(), maps);
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		*APPEND(rig.rings.list) =
			(struct ring){ &rig.pages[cpu],
				       { (unsigned char *)rig.data[cpu], sizeof rig.data[cpu] },
				       { rig.aux, AUX_BYTES } };
	rig.region = result_region(&rig.result, &(struct strings){ (char *[]){ "solve" }, 1 },
				   SCOPE_THREAD, NULL);
	rig.region->all.calls = rig.result.total.all.calls = 1;
}

static void tear_down(void)
{
	collector_finish(&rig.collector);
	rings_finish(&rig.rings);
	result_finish(&rig.result);
	sampling_finish(&rig.sampling);
}

TestSuite(sampling, .fini = tear_down);

static bool fits(size_t cpu, size_t words)
{
	return (rig.pages[cpu].data_head - rig.pages[cpu].data_tail) / 8 + words < RING_WORDS;
}

static void put(size_t cpu, uint32_t type, const uint64_t *words, size_t count)
{
	cr_assert(fits(cpu, count));
	uint64_t at = rig.pages[cpu].data_head / 8;
	struct perf_event_header header = { type, 0, 8 * (count + 1) };
	memcpy(&rig.data[cpu][at++ % RING_WORDS], &header, sizeof header);
	for (size_t i = 0; i < count; i++)
		rig.data[cpu][at++ % RING_WORDS] = words[i];
	rig.pages[cpu].data_head = 8 * at;
}

static void feed(uint32_t type, const uint64_t *words, size_t count)
{
	put(0, type, words, count);
	rings_drain(&rig.rings, UINT64_MAX, collector_take, &rig.collector);
}

/* The table, with single spaces. */
static char *report(void)
{
	char *text;
	FILE *out = open_memstream(&text, &(size_t){ 0 });
	collector_report(&rig.collector, &rig.result);
	cr_assert(report_table(&rig.result, &(struct view){ 0 }, out, &(struct error){ 0 }));
	fclose(out);
	CLEANUP(strings_finish) struct strings words = { 0 };
	strings_split(&words, text, " \n");
	free(text);
	cr_assert(!rig.collector.malformed);
	return strings_join(&words, " ");
}

#define SHOWS(text, part) cr_assert(strstr(text, part), "no '%s' in: %s", part, text)

static void need_symbols(void)
{
	if (!images_usable())
		cr_skip_test("names need libdw");
}

Test(sampling, load_latencies_make_a_histogram)
{
	set_up(FORMAT_PLAIN, PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT);
	for (uint64_t i = 0; i < 100; i++)
		feed(PERF_RECORD_SAMPLE,
		     WORDS(AT(put, 0), IDS, OPENS_AT + i, STACK_ADDRESS, i % 4 ? 40 : 300));
	feed(PERF_RECORD_SAMPLE, WORDS(AT(put, 0), IDS, OPENS_AT + 100, 0, 0));
	AUTO_FREE char *text = report();
	SHOWS(text, "Hot spots of solve (101 samples of made)");
	SHOWS(text, "99.0% 100 1 [stack]");
	SHOWS(text, "latency from samples 32 75 #################### 256 25 #######");
}

/* A raw sample's size counts the capabilities beside it. */
#define RAW(registers) (0xffull << 32 | (4 + 8 * (registers)))

Test(sampling, ibs_op_gives_the_latency_of_loads_that_missed)
{
	const uint64_t load = 1, store = 2, miss = 1 << 7, valid = 1 << 17, latency = 200ull << 32;
	const uint64_t kinds[] = { load | miss | valid, load | valid, store | miss | valid, 0 };
	set_up(FORMAT_IBS_OP, PERF_SAMPLE_RAW);
	for (uint64_t i = 0; i < 40; i++)
		feed(PERF_RECORD_SAMPLE,
		     WORDS(AT(put, 0), IDS, OPENS_AT, RAW(7), 0, 0, 0, 0,
			   9ull << 48 | latency | kinds[i % 4], STACK_ADDRESS, 0));
	AUTO_FREE char *text = report();
	SHOWS(text, "75.0% 30 1 [stack]");
	SHOWS(text, "latency from samples 128 10 #");
	cr_assert_eq(rig.region->profiles.items[0].latency.max, 200);
}

Test(sampling, ibs_fetch_gives_the_latency_of_fetches_that_completed)
{
	set_up(FORMAT_IBS_FETCH, PERF_SAMPLE_RAW);
	for (uint64_t i = 0; i < 40; i++)
		feed(PERF_RECORD_SAMPLE,
		     WORDS(AT(put, 0), IDS, OPENS_AT, RAW(3),
			   (i % 2) << 50 | 1ull << 49 | 70ull << 32, AT(put, 0), 0));
	AUTO_FREE char *text = report();
	SHOWS(text, "latency from samples 64 20 #");
}

Test(sampling, last_branch_records_give_the_hottest_and_the_most_mispredicted)
{
	const uint64_t missed = 1, predicted = 2;
	need_symbols();
	set_up(FORMAT_PLAIN, PERF_SAMPLE_BRANCH_STACK);
	for (uint64_t i = 0; i < 50; i++)
		feed(PERF_RECORD_SAMPLE,
		     WORDS(AT(put, 0), IDS, OPENS_AT, 4, AT(put, 4), AT(put, 1),
			   i < 3 ? missed : predicted, AT(put, 4), AT(put, 1), predicted,
			   AT(put, 2), AT(region_at, 0), i < 20 ? missed : predicted, 0, 0, 0));
	AUTO_FREE char *text = report();
	SHOWS(text, "hottest branches 100 3 put+0x4");
	SHOWS(text, "most mispredicted branches 50 20 put+0x2");
	SHOWS(text, "-> region_at+0x0");
	cr_assert_eq(rig.region->profiles.items[0].branches.count, 2);
}

/* Three entries at a time, which soon lie across the end of the area. */
static char *report_of_trace(uint64_t predicted)
{
	need_symbols();
	set_up(FORMAT_BTS, 0);
	uint64_t head = 0;
	for (int chunk = 0; chunk < 30; chunk++) {
		const struct bts_entry entries[] = { { AT(put, 4), AT(put, 1), predicted },
						     { AT(put, 2), AT(region_at, 0), 0 },
						     { AT(put, 4), AT(put, 1), predicted } };
		size_t start = head % AUX_BYTES, first = MIN(sizeof entries, AUX_BYTES - start);
		memcpy(rig.aux + start, entries, first);
		memcpy(rig.aux, (const char *)entries + first, sizeof entries - first);
		feed(PERF_RECORD_AUX,
		     WORDS(head, sizeof entries, chunk == 9 ? PERF_AUX_FLAG_TRUNCATED : 0, IDS,
			   OPENS_AT));
		head += sizeof entries;
		cr_assert_eq(rig.pages[0].aux_tail, head);
	}
	cr_assert(rig.collector.states[0].stalled);
	return report();
}

Test(sampling, a_branch_trace_is_read_around_the_end_of_its_area)
{
	AUTO_FREE char *text = report_of_trace(BTS_PREDICTED);
	SHOWS(text, "Hot spots of the whole run (made)");
	SHOWS(text, "hottest branches 60 0 put+0x4");
	SHOWS(text, "most mispredicted branches 30 30 put+0x2");
	SHOWS(text, "AUX area was full");
}

Test(sampling, a_trace_that_never_says_predicted_is_not_all_mispredicted)
{
	AUTO_FREE char *text = report_of_trace(0);
	SHOWS(text, "does not say which branches");
	cr_assert(!strstr(text, "most mispredicted"));
}

Test(sampling, losses_are_the_runs_and_throttling_is_the_regions)
{
	set_up(FORMAT_PLAIN, 0);
	feed(PERF_RECORD_SAMPLE, WORDS(AT(put, 0), IDS, OPENS_AT - 1));
	feed(PERF_RECORD_SAMPLE, WORDS(AT(put, 0), IDS, OPENS_AT));
	feed(PERF_RECORD_LOST, WORDS(99, 12, IDS, OPENS_AT));
	feed(PERF_RECORD_LOST_SAMPLES, WORDS(5, IDS, OPENS_AT));
	feed(PERF_RECORD_THROTTLE, WORDS(0, 99, 99, IDS, OPENS_AT));
	AUTO_FREE char *text = report();
	const struct profile *outside = rig.result.total.profiles.items,
			     *inside = rig.region->profiles.items;
	cr_assert(outside->samples == 1 && outside->lost == 17 && !outside->throttled);
	cr_assert(inside->samples == 1 && !inside->lost && inside->throttled == 1);
}

/* Without a ring, which would only slow a million of them down. */
static void take_sample(const uint64_t *words, size_t count)
{
	struct {
		struct perf_event_header header;
		uint64_t words[16];
	} sample = { { PERF_RECORD_SAMPLE, 0, 8 * (count + 1) } };
	memcpy(sample.words, words, 8 * count);
	collector_take(&rig.collector, rig.rings.list.items, &sample, sample.header.size);
}

/* In the other process: code that has no symbols, and so is all one function. */
static uint64_t map_code(uint64_t file)
{
	uint64_t start = (1 + file) << 16;
	spaces_take(&rig.collector.places.spaces,
		    &(struct record){ PERF_RECORD_MMAP2, .pid = PID + 1,
				      .mapped = { start, 1 << 16, .inode = file, .executable = true,
						  .name = "[code]" } });
	return start;
}

Test(sampling, pages_past_the_limit_stay_in_their_mapping)
{
	set_up(FORMAT_PLAIN, PERF_SAMPLE_ADDR);
	for (uint64_t page = 1; page <= MOST_PAGES + 5; page++)
		take_sample(WORDS(0, 0, 0, page * rig.collector.page_size));
	cr_assert_eq(rig.collector.pages_left_out, 5);
	cr_assert_eq(rig.collector.pages.entries.count, MOST_PAGES + 1);
	cr_assert_eq(rig.collector.pages.entries.items[MOST_PAGES].samples, 5);
}

Test(sampling, branches_past_the_limit_are_left_out_and_known_ones_still_count)
{
	set_up(FORMAT_PLAIN, PERF_SAMPLE_BRANCH_STACK);
	uint64_t code = map_code(0);
	for (uint64_t i = 0; i < MOST_BRANCHES + 5; i++)
		take_sample(WORDS(0, OTHER_IDS, 0, 1, code + i / 1024, code + i % 1024, 0));
	take_sample(WORDS(0, OTHER_IDS, 0, 1, code, code, 0));
	cr_assert_eq(rig.collector.branches_left_out, 5);
	cr_assert_eq(rig.collector.branches.entries.count, MOST_BRANCHES);
	cr_assert_eq(rig.collector.branches.entries.items[0].samples, 2);
}

Test(sampling, stacks_past_the_limit_keep_their_own_function)
{
	enum { FILES = 1100 };
	uint64_t code[FILES], kept = 0;
	set_up(FORMAT_PLAIN, PERF_SAMPLE_CALLCHAIN);
	for (uint64_t file = 0; file < FILES; file++)
		code[file] = map_code(file) + 1;
	for (size_t caller = 0; caller < FILES; caller++)
		for (size_t own = 0; own < FILES; own++)
			take_sample(WORDS(code[own], OTHER_IDS, 0, 2, code[own], code[caller]));
	EACH(frame, rig.collector.frames.entries)
		kept += frame->samples;
	cr_assert_eq(kept, (uint64_t)FILES * FILES);
	cr_assert_geq(rig.collector.stacks_left_out, FILES * FILES - MOST_STACK_NODES);
	cr_assert_leq(rig.collector.frames.entries.count, MOST_STACK_NODES + 2 + FILES);
}

static void check_next(void *expected, struct ring *ring, const void *bytes, size_t size)
{
	struct record record;
	(void)ring;
	cr_assert(record_parse(&record, bytes, size, RECORD_BASICS | PERF_SAMPLE_CALLCHAIN,
			       FORMAT_PLAIN));
	cr_assert_eq(record.time, (*(uint64_t *)expected)++);
	for (size_t i = 0; i < record.sample.depth; i++)
		cr_assert_eq(record.sample.stack[i], record.time + i);
}

Test(sampling, records_of_any_size_come_whole_once_and_in_order)
{
	struct seeded seeded = { { 1, 2, 3 } };
	uint64_t time = 0, expected = 0;
	set_up(FORMAT_PLAIN, PERF_SAMPLE_CALLCHAIN);
	while (time < 5000) {
		size_t cpu = seeded_below(&seeded, CPUS), depth = seeded_below(&seeded, 20);
		uint64_t words[24] = { 0, IDS, time, depth };
		for (size_t i = 0; i < depth; i++)
			words[4 + i] = time + i;
		if (fits(cpu, 4 + depth)) {
			put(cpu, PERF_RECORD_SAMPLE, words, 4 + depth);
			time++;
			continue;
		}
		uint64_t horizon = expected + seeded_below(&seeded, MAX(time - expected, 1));
		rings_drain(&rig.rings, horizon, check_next, &expected);
		cr_assert_eq(expected, horizon + 1);
	}
	rings_drain(&rig.rings, UINT64_MAX, check_next, &expected);
	cr_assert_eq(expected, time);
}

/* Beside a model that keeps, for each process and address, the offset that is mapped there. */
Test(sampling, address_spaces_follow_mmap_fork_exec_and_exit)
{
	enum { PROCESSES = 4, ADDRESSES = 40 };
	uint64_t model[PROCESSES][ADDRESSES] = { 0 };
	struct seeded seeded = { { 4, 5, 6 } };
	CLEANUP(spaces_finish) struct spaces spaces = { 0 };
	for (uint64_t step = 1; step < 3000; step++) {
		pid_t pid = seeded_below(&seeded, PROCESSES);
		uint64_t choice = seeded_below(&seeded, 20),
			 start = seeded_below(&seeded, ADDRESSES);
		struct record record = { PERF_RECORD_MMAP2, .pid = pid };
		if (choice < 2) {
			record.type = choice ? PERF_RECORD_EXIT : PERF_RECORD_COMM;
			record.misc = PERF_RECORD_MISC_COMM_EXEC;
			memset(model[pid], 0, sizeof *model);
		} else if (choice == 2) {
			record.type = PERF_RECORD_FORK;
			record.parent = (pid + 1) % PROCESSES;
			memcpy(model[pid], model[record.parent], sizeof *model);
		} else if (choice == 3) { /* a thread comes and goes */
			spaces_take(&spaces, &(struct record){ PERF_RECORD_FORK, .pid = pid,
							       .parent = pid });
			record.type = PERF_RECORD_EXIT;
		} else {
			record.mapped =
				(struct mapped){ start,
						 1 + seeded_below(&seeded, ADDRESSES - start),
						 100 * step, .name = "/file" };
			for (uint64_t i = 0; i < record.mapped.length; i++)
				model[pid][start + i] = 100 * step + i;
		}
		spaces_take(&spaces, &record);
		bool same = true;
		for (pid = 0; pid < PROCESSES; pid++)
			for (uint64_t at = 0; at < ADDRESSES; at++) {
				const struct mapping *found = spaces_find(&spaces, pid, at);
				same &= model[pid][at] ==
					(found ? found->offset + at - found->start : 0);
			}
		cr_assert(same, "step %d", (int)step);
	}
}

Test(sampling, the_kernels_functions_are_read_unless_hidden)
{
	char listed[] = "ffffffff81000100 t second\nffffffff81000000 T _first\n"
			"ffffffff81000000 T first\nffffffff81000180 D data\n"
			"ffffffffc0000000 t probe\t[module]\n",
	     hidden[] = "0000000000000000 T first\n";
	CLEANUP(functions_finish) struct functions functions = { 0 }, none = { 0 };
	AUTO_FCLOSE FILE *one = fmemopen(listed, strlen(listed), "r"),
			 *other = fmemopen(hidden, strlen(hidden), "r");
	functions_read_kernel(&functions, one);
	functions_read_kernel(&none, other);
	cr_assert_str_eq(functions_find(&functions, 0xffffffff810000ff)->name, "first");
	cr_assert_str_eq(functions_find(&functions, 0xffffffff81000100)->name, "second");
	cr_assert_str_eq(functions_find(&functions, 0xffffffffc0000010)->name, "probe");
	cr_assert(!functions_find(&functions, 0xffffffffb0000000) && !none.count);
}
