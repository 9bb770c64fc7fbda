// c++ -O2 -pthread -I target -I protocol examples/sort.cpp -o sort && perfroi run -- ./sort
#include <algorithm>
#include <cstdio>
#include <perfroi.h>
#include <random>
#include <thread>
#include <vector>

static void sort_some(unsigned count)
{
	PERFROI_SCOPE(__func__);
	std::vector<unsigned long> numbers(count);
	{
		PERFROI_SCOPE("generate");
		std::generate(numbers.begin(), numbers.end(), std::minstd_rand(count));
	}
	PERFROI_SCOPE("sort");
	std::sort(numbers.begin(), numbers.end());
	PERFROI_WORK(count);
}

int main()
{
	std::thread small(sort_some, 100000), large(sort_some, 400000);
	small.join();
	large.join();
	std::puts("sorted");
}
