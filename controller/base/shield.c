#include "base/shield.h"

#include <stddef.h>

static const int stop_signals[STOP_SIGNALS] = { SIGINT,	 SIGTERM, SIGHUP,  SIGQUIT, SIGUSR1,
						SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ, SIGPIPE };
static volatile sig_atomic_t noted;

static void note(int number)
{
	noted = number;
}

void shield_init(struct shield *shield)
{
	const struct sigaction action = { .sa_handler = note, .sa_flags = SA_RESTART };
	noted = 0;
	for (size_t i = 0; i < STOP_SIGNALS; i++) {
		sigaction(stop_signals[i], &action, &shield->before[i]);
		if (shield->before[i].sa_handler == SIG_IGN)
			sigaction(stop_signals[i], &shield->before[i], NULL);
	}
}

void shield_finish(struct shield *shield)
{
	for (size_t i = 0; i < STOP_SIGNALS; i++)
		sigaction(stop_signals[i], &shield->before[i], NULL);
}

int shield_signal(void)
{
	return noted;
}
