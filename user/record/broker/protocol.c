#include "record/broker/protocol.h"

#include <string.h>
#include <sys/socket.h>

struct reply {
	struct msghdr message;
	struct iovec data;
	int error;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void reply_init(struct reply *reply)
{
	*reply = (struct reply){
		.message = { .msg_iov = &reply->data,
			     .msg_iovlen = 1,
			     .msg_control = reply->control,
			     .msg_controllen = sizeof(reply->control) },
		.data = { .iov_base = &reply->error, .iov_len = sizeof(reply->error) },
	};
}

int protocol_send_result(int socket, int result)
{
	struct reply reply;

	reply_init(&reply);
	if (result < 0) {
		reply.error = result;
		reply.message.msg_controllen = 0;
	} else {
		struct cmsghdr *header = CMSG_FIRSTHDR(&reply.message);

		header->cmsg_level = SOL_SOCKET;
		header->cmsg_type = SCM_RIGHTS;
		header->cmsg_len = CMSG_LEN(sizeof(result));
		memcpy(CMSG_DATA(header), &result, sizeof(result));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &reply.message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

int protocol_receive_result(int socket)
{
	struct reply reply;
	int fd;

	reply_init(&reply);
	if (TEMP_FAILURE_RETRY(recvmsg(socket, &reply.message, MSG_CMSG_CLOEXEC)) <= 0)
		return -EPIPE;
	if (reply.error)
		return reply.error;

	const struct cmsghdr *header = CMSG_FIRSTHDR(&reply.message);

	/* The kernel drops a descriptor for which the receiver has no room. */
	if (!header)
		return -EMFILE;
	memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}
