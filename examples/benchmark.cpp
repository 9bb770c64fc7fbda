// c++ -O2 -I target -I protocol examples/benchmark.cpp -lbenchmark -o benchmark
// perfroi run -- ./benchmark
//
// Google Benchmark chooses the number of iterations. As the region's work, it makes the report
// give events per iteration, with no mark inside the timed loop.
#include <benchmark/benchmark.h>
#include <perfroi.h>
#include <string>
#include <sys/mman.h>
#include <unistd.h>

static void fresh_pages(benchmark::State &state)
{
	const long page = sysconf(_SC_PAGESIZE), size = state.range(0) * page;
	const std::string name = "fresh_pages " + std::to_string(state.range(0));
	PERFROI_SCOPE(name.c_str());
	for ([[maybe_unused]] auto iteration : state) {
		void *memory = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		for (long at = 0; at < size; at += page)
			static_cast<volatile char *>(memory)[at] = 1;
		munmap(memory, size);
	}
	PERFROI_WORK(state.iterations());
}
BENCHMARK(fresh_pages)->Arg(1)->Arg(16);

BENCHMARK_MAIN();
