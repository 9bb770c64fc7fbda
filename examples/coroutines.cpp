// c++ -std=c++20 -O2 -pthread -I target -I protocol examples/coroutines.cpp -o coroutines
// perfroi run -- ./coroutines
//
// Each request changes threads twice inside its region, which counts only that request's work.
#include <condition_variable>
#include <coroutine>
#include <cstdio>
#include <deque>
#include <latch>
#include <mutex>
#include <perfroi.h>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

// Takes one page fault for each page.
static void use_pages(long count)
{
	static const long page = sysconf(_SC_PAGESIZE);
	void *memory = mmap(nullptr, count * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (long i = 0; i < count; i++)
		static_cast<volatile char *>(memory)[i * page] = 1;
	munmap(memory, count * page);
}

class worker
{
	std::mutex lock;
	std::condition_variable_any wake;
	std::deque<std::coroutine_handle<>> ready;
	std::jthread thread{ [this](const std::stop_token &stop) {
		std::unique_lock held(lock);
		while (wake.wait(held, stop, [this] { return !ready.empty(); })) {
			auto next = ready.front();
			ready.pop_front();
			held.unlock();
			next.resume();
			held.lock();
		}
	} };

      public:
	void post(std::coroutine_handle<> coroutine)
	{
		std::lock_guard held(lock);
		ready.push_back(coroutine);
		wake.notify_one();
	}
};

struct move_to {
	worker &next;
	perfroi_context &context;

	bool await_ready() const
	{
		return false;
	}
	void await_suspend(std::coroutine_handle<> coroutine) const
	{
		perfroi_suspend(&context); // before another thread can resume it
		next.post(coroutine);
	}
	void await_resume() const
	{
		perfroi_resume(&context);
	}
};

struct task {
	struct promise_type {
		task get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
			std::terminate();
		}
	};
};

static task serve(worker &disk, worker &network, std::latch &done)
{
	perfroi_context context = {};
	perfroi_resume(&context); // the caller's regions are not this task's
	{
		PERFROI_SCOPE("request");
		use_pages(1);
		co_await move_to{ disk, context };
		{
			PERFROI_SCOPE("load");
			use_pages(10);
			co_await move_to{ network, context };
			use_pages(20);
		}
		use_pages(100);
	}
	done.count_down();
}

int main()
{
	const int requests = 200;
	std::latch done(requests);
	worker disk, network;
	PERFROI_SCOPE("accept");
	for (int i = 0; i < requests; i++)
		serve(disk, network, done);
	done.wait();
	std::printf("%d requests\n", requests);
}
