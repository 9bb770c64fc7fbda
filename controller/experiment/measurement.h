/* The options that say how a command is counted, and the instrument that counts it so. */
#pragma once

#include "counting/plan.h"
#include "events/options.h"
#include "experiment/experiment.h"
#include "sampling/sampling.h"
#include "session/launch.h"

struct measurement {
	struct event_selection selection;
	struct plan_options planning;
	struct launch launch;
	struct plan plan;
	struct sampling sampling;
	bool traces;
	struct trace_writer *trace;
};

/* Events, filters, the subject and the rest of `run`'s own; its input is a struct measurement. */
extern const struct argp measurement_options;
/* --trace and the sampling options, for a command that saves its result; it has the same input. */
extern const struct argp recording_options;
/* Fails, before anything is launched, if an event cannot be counted. */
bool measurement_instrument(struct measurement *measurement, struct instrument *instrument,
			    struct error *error);
void measurement_finish(struct measurement *measurement);
