#include "daemon/home.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <perfroi_protocol.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"

enum { LONGEST_PATH = sizeof((struct sockaddr_un){ 0 }.sun_path) - sizeof PERFROI_SOCKET_NAME };

static error_t parse(int key, char *value, struct argp_state *state)
{
	if (key != 'd')
		return ARGP_ERR_UNKNOWN;
	*(const char **)state->input = value;
	return 0;
}

const struct argp home_options = {
	(const struct argp_option[]){
		{ "dir", 'd', "DIRECTORY", 0,
		  "The daemon's directory; by default $PERFROI_DIR, else $XDG_RUNTIME_DIR/perfroi, or /run/perfroi for root" },
		{ 0 },
	},
	parse,
};

static char *default_path(void)
{
	const char *runtime = getenv("XDG_RUNTIME_DIR");
	if (!geteuid())
		return xstrdup("/run/perfroi");
	return runtime && *runtime == '/' ? xasprintf("%s/perfroi", runtime)
					  : xasprintf("/tmp/perfroi-%u", geteuid());
}

/* A final slash would make the kernel follow a link. */
char *home_path(const char *chosen)
{
	const char *path = chosen ?: getenv(PERFROI_DIR_VARIABLE);
	if (!path || !*path)
		return default_path();
	AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
	char *whole = here ? xasprintf("%s/%s", here, path) : xstrdup(path);
	for (size_t n = strlen(whole);
	     n > 1 && (whole[n - 1] == '/' || !strcmp(whole + n - 2, "/."));)
		whole[--n] = 0;
	return whole;
}

/* Sockets, FIFOs and locks do not reach from one machine to another. */
static const char *shared_file_system(int fd)
{
	static const struct {
		uint32_t magic;
		const char *name;
	} shared[] = {
		{ NFS_SUPER_MAGIC, "NFS" }, { 0xfe534d42, "SMB" },   { 0xff534d42, "CIFS" },
		{ 0x0bd00bd0, "Lustre" },   { 0x47504653, "GPFS" },  { 0x00c36400, "Ceph" },
		{ 0x19830326, "BeeGFS" },   { AFS_FS_MAGIC, "AFS" }, { 0xaad7aaea, "PanFS" }
	};
	struct statfs system = { 0 };
	fstatfs(fd, &system);
	for (size_t i = 0; i < LENGTH(shared); i++)
		if ((uint32_t)system.f_type == shared[i].magic)
			return shared[i].name;
	return NULL;
}

static bool is_empty(void)
{
	DIR *directory = opendir(".");
	size_t entries = 0;
	while (directory && entries < 3 && readdir(directory))
		entries++;
	if (directory)
		closedir(directory);
	return entries == 2;
}

/* A directory that has other uses keeps its mode: all that we make in it is private. */
static bool enter(int fd, const char *path, struct error *error)
{
	struct stat status;
	if (fd < 0 && !lstat(path, &status) && S_ISLNK(status.st_mode))
		return fail(error, "%s is a symbolic link; name the directory itself", path);
	if (fd < 0 || fstat(fd, &status) || fchdir(fd))
		return fail(error, "cannot use %s as the daemon's directory: %m", path);
	if (status.st_uid != geteuid())
		return fail(error, "%s belongs to user %u; name a directory of your own", path,
			    status.st_uid);
	if (shared_file_system(fd))
		return fail(error, "%s is on %s; name a directory on this machine's own storage",
			    path, shared_file_system(fd));
	if (!(is_empty() && !fchmod(fd, S_IRWXU)) && status.st_mode & (S_IWGRP | S_IWOTH))
		return fail(error, "others can write to %s; name a new directory", path);
	if (flock(fd, LOCK_EX | LOCK_NB))
		return fail(
			error,
			"%s is in use by another perfroi; end it with 'perfroi stop', or name another directory",
			path);
	if (!lstat("." PERFROI_SOCKET_NAME, &status) && S_ISSOCK(status.st_mode))
		unlink("." PERFROI_SOCKET_NAME);
	return true;
}

int home_enter(const char *path, struct error *error)
{
	if (strlen(path) > LONGEST_PATH) {
		fail(error, "%s is too long for a socket's directory: the limit is %d bytes", path,
		     LONGEST_PATH);
		return -1;
	}
	if (mkdir(path, S_IRWXU) && errno != EEXIST) {
		fail(error, "cannot make %s: %m; name another directory with --dir", path);
		return -1;
	}
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return enter(fd, path, error) ? TAKE(fd, -1) : -1;
}
