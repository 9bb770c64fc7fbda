#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static char scratch[] = "/tmp/perfroi-file-XXXXXX";
static struct error error;

static void enter(void)
{
	cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static void leave(void)
{
	nftw(scratch, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

TestSuite(file, .init = enter, .fini = leave);

static bool save(const char *path, const char *text, bool keep_old)
{
	CLEANUP(file_finish) struct file file = { .keep_old = keep_old };
	if (!file_open(&file, path, &error))
		return false;
	fputs(text, file.stream);
	return file_commit(&file, &error);
}

static void assert_holds(const char *path, const char *expected)
{
	AUTO_FREE char *text = text_of_file("%s", path);
	cr_assert_str_eq(text, expected);
	cr_assert_eq(glob(".perfroi-*", 0, NULL, &(glob_t){ 0 }), GLOB_NOMATCH);
}

Test(file, keeps_links_modes_and_the_old_file)
{
	struct stat status;
	cr_assert(symlink("real", "link") == 0 && save("link", "first", true));
	cr_assert(chmod("real", 0600) == 0 && save("link", "second", true));
	assert_holds("real", "second");
	assert_holds("link.old", "first");
	cr_assert(stat("real", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0600);
}

Test(file, a_failed_write_loses_nothing)
{
	struct rlimit before;
	cr_assert(save("out", "old", false) && getrlimit(RLIMIT_FSIZE, &before) == 0);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, before.rlim_max });
	bool saved = save("out", "far too long", true);
	setrlimit(RLIMIT_FSIZE, &before);
	cr_assert_not(saved);
	cr_assert_str_eq(error.message, "cannot write out: File too large");
	assert_holds("out", "old");
}

Test(file, what_a_killed_writer_left_is_swept_and_a_live_one_s_is_not)
{
	CLEANUP(file_finish) struct file live = { 0 };
	cr_assert(file_open(&live, "live", &error));
	pid_t child = fork();
	if (!child) {
		struct file first = { 0 }, second = { 0 };
		_exit(!file_open(&first, "a", &error) || !file_open(&second, "b", &error));
	}
	int status;
	cr_assert(waitpid(child, &status, 0) == child && status == 0 && save("out", "new", false));
	fputs("mine", live.stream);
	cr_assert(file_commit(&live, &error));
	assert_holds("live", "mine");
	assert_holds("out", "new");
}

Test(file, a_fifo_is_checked_without_a_reader_and_written_in_place)
{
	cr_assert(mkfifo("fifo", 0600) == 0 && file_check("fifo", false, &error));
	AUTO_CLOSE int reader = open("fifo", O_RDONLY | O_NONBLOCK);
	char text[8] = "";
	cr_assert(save("fifo", "sent", false) && read(reader, text, sizeof text - 1) == 4);
	cr_assert_str_eq(text, "sent");
}

Test(file, a_check_makes_nothing_and_names_the_cause)
{
	cr_assert(file_check("new", false, &error) && access("new", F_OK) != 0);
	cr_assert(!file_check("none/out", false, &error) &&
		  strstr(error.message, "directory is missing"));
	cr_assert(!file_check(".", false, &error) && strstr(error.message, "is a directory"));
}
