/* A web server with a region for each kind of request. It listens on loopback only.
 *
 *   cc -O2 $(pkg-config --cflags perfroi) server.c -levent -o server
 *   export PERFROI_DIR=$XDG_RUNTIME_DIR/perfroi
 *   perfroi daemon -o results &
 *   ./server 8080 &
 *   curl -s -o /dev/null 'http://127.0.0.1:8080/{hello,primes,report}?[1-1000]' &
 *   perfroi status --watch
 */
#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <perfroi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIEVE_SIZE = 20000, REPORT_ROWS = 200 };

static void hello(struct evhttp_request *request, void *unused)
{
	PERFROI_SCOPE("hello");
	(void)unused;
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "hello\n");
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static int count_primes(void)
{
	PERFROI_SCOPE("sieve");
	char composite[SIEVE_SIZE] = { 0 };
	int count = 0;
	for (int n = 2; n < SIEVE_SIZE; n++) {
		count += !composite[n];
		for (int multiple = n * n; !composite[n] && multiple < SIEVE_SIZE; multiple += n)
			composite[multiple] = 1;
	}
	return count;
}

static void primes(struct evhttp_request *request, void *unused)
{
	PERFROI_SCOPE("primes");
	(void)unused;
	evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%d\n", count_primes());
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void report(struct evhttp_request *request, void *unused)
{
	PERFROI_SCOPE("report");
	(void)unused;
	for (int row = 1; row <= REPORT_ROWS; row++)
		evbuffer_add_printf(evhttp_request_get_output_buffer(request), "%d,%.6f\n", row,
				    1.0 / row);
	PERFROI_WORK(REPORT_ROWS);
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

/* With no port, it takes a free one. */
int main(int argc, char **argv)
{
	struct event_base *base = event_base_new();
	struct evhttp *http = evhttp_new(base);
	struct sockaddr_in address = { .sin_port = 0 };
	socklen_t size = sizeof address;
	struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(
		http, "127.0.0.1", argc > 1 ? (uint16_t)strtoul(argv[1], NULL, 10) : 0);
	if (!bound ||
	    getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&address, &size)) {
		perror("server: cannot listen");
		return 1;
	}
	signal(SIGPIPE, SIG_IGN);
	evhttp_set_cb(http, "/hello", hello, NULL);
	evhttp_set_cb(http, "/primes", primes, NULL);
	evhttp_set_cb(http, "/report", report, NULL);
	printf("http://127.0.0.1:%d\n", ntohs(address.sin_port));
	fflush(stdout);
	return event_base_dispatch(base) < 0;
}
