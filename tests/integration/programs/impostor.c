/* Hellos that the daemon must refuse, beside an honest one. Prints how many descriptors came. */
#include <fcntl.h>
#include <linux/sched.h>
#include <perfroi_protocol.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "oracle.h"

static void reach(int connection)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	snprintf(address.sun_path, sizeof address.sun_path, "%s" PERFROI_SOCKET_NAME,
		 getenv(PERFROI_DIR_VARIABLE));
	if (connect(connection, (struct sockaddr *)&address, sizeof address)) {
		perror("connect");
		_exit(2);
	}
}

static void greet(int connection, pid_t tid)
{
	struct perfroi_hello hello = { PERFROI_MAGIC, PERFROI_PROTOCOL_VERSION, .room = 100 };
	static struct perfroi_welcome welcome;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(PERFROI_MAX_DESCRIPTORS * sizeof(int))];
	} rights = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	struct iovec part = { &hello, sizeof hello };
	struct msghdr message = { .msg_iov = &part,
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_SPACE(sizeof(int)) };
	CHECK(!fcntl(connection, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, tid }));
	memcpy(CMSG_DATA(&rights.header), &connection, sizeof connection);
	sendmsg(connection, &message, MSG_NOSIGNAL);
	part = (struct iovec){ &welcome, sizeof welcome };
	message.msg_controllen = sizeof rights;
	if (recvmsg(connection, &message, 0) <= 0 || !message.msg_controllen)
		rights.header.cmsg_len = CMSG_LEN(0);
	printf("%zu\n", (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

/* For the thread with this id, or for itself. */
static void claim(long tid)
{
	int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	reach(connection);
	greet(connection, tid ? (pid_t)tid : getpid());
}

/* One child connects and ends; a second gets its pid, and we say hello in that one's name. */
static void heir(long unused)
{
	int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	pid_t pid = fork();
	(void)unused;
	if (!pid) {
		reach(connection);
		_exit(0);
	}
	waitpid(pid, NULL, 0);
	struct clone_args same_pid = { .exit_signal = SIGCHLD,
				       .set_tid = (uintptr_t)&pid,
				       .set_tid_size = 1 };
	long second = syscall(SYS_clone3, &same_pid, sizeof same_pid);
	if (second < 0)
		_exit(77);
	if (!second)
		pause();
	greet(connection, pid);
	kill(pid, SIGKILL);
}

PLAY(SCENARIO(claim), SCENARIO(heir))
