#include "session/message.h"

#include <errno.h>
#include <perfroi_protocol.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"

#ifndef SO_PEERPIDFD
#define SO_PEERPIDFD 77
#endif

union rights {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(PERFROI_MAX_DESCRIPTORS * sizeof(int))];
};

bool message_send(int connection, const void *bytes, size_t size, const int *fds, size_t count)
{
	union rights rights = { .header = { CMSG_LEN(count * sizeof *fds), SOL_SOCKET,
					    SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = count ? CMSG_SPACE(count * sizeof *fds) : 0 };
	if (count)
		memcpy(CMSG_DATA(&rights.header), fds, count * sizeof *fds);
	return sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
}

/* The kernel closes the descriptors for which there is no room. */
ssize_t message_receive(int connection, void *bytes, size_t size, int *fd)
{
	union rights rights;
	struct msghdr message = { .msg_iov = &(struct iovec){ bytes, size },
				  .msg_iovlen = 1,
				  .msg_control = &rights,
				  .msg_controllen = CMSG_LEN(sizeof *fd) };
	ssize_t got = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
	const struct cmsghdr *header = got < 0 ? NULL : CMSG_FIRSTHDR(&message);
	*fd = -1;
	if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len >= CMSG_LEN(sizeof *fd))
		memcpy(fd, CMSG_DATA(header), sizeof *fd);
	return got;
}

pid_t peer_of(int connection)
{
	struct ucred peer = { 0 };
	getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
	return peer.uid == geteuid() ? peer.pid : 0;
}

bool peer_is_gone(int connection)
{
	AUTO_CLOSE int pidfd = -1;
	if (getsockopt(connection, SOL_SOCKET, SO_PEERPIDFD, &pidfd, &(socklen_t){ sizeof pidfd }))
		return errno != ENOPROTOOPT && errno != ENOSYS;
	return syscall(SYS_pidfd_send_signal, pidfd, 0, NULL, 0) && errno == ESRCH;
}
