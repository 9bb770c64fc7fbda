/* The bell: a sampling twin of page-faults, whose ring moves by one record at each fault. It lets a
 * mark see faults without a system call, but slows each, so it is armed only while marks come
 * quickly and faults seldom. It has a credit of faults, past which the kernel stops it. */
#ifndef PERFROI_BELL_H
#define PERFROI_BELL_H

#include "loan.h"

enum {
	PERFROI_BELL_RECORD = 8,
	PERFROI_BELL_CREDIT = 16,
	PERFROI_CALM_READS = 16,	/* in a row, before it is armed */
	PERFROI_REGIONS_A_FAULT = 8,	/* fewer, and it is disarmed */
	PERFROI_BELL_REVIEW = 20000000, /* nanoseconds */
	PERFROI_QUICK = 50000		/* nanoseconds from one mark to the next */
};

PERFROI_DEFINITIONS_BEGIN

PERFROI_INLINE uint64_t perfroi_bell_rings(const struct perfroi_thread *thread)
{
	return (*thread->head - thread->seen_head) / PERFROI_BELL_RECORD;
}

/* Takes rings off the credit. */
PERFROI_INLINE void perfroi_bell_hear(struct perfroi_thread *thread, uint64_t rings)
{
	thread->seen_head += rings * PERFROI_BELL_RECORD;
	thread->credit -= rings < thread->credit ? (uint32_t)rings : thread->credit;
	thread->rings += (uint32_t)rings;
	if (thread->armed && !thread->credit)
		thread->armed = thread->calm_reads = 0;
}

/* Arms the bell with a full credit, or disarms it, which is far cheaper than running out. */
PERFROI_FUNCTION void perfroi_bell_set(struct perfroi_thread *thread, int armed, uint64_t now)
{
	const struct perfroi_welcome *welcome = &thread->welcome;
	int fd = perfroi_descriptor(thread, welcome->bell);
	if (!perfroi_has_counter(thread, welcome->bell, welcome->bell_id))
		return;
	if (PERFROI_SYSCALL(ioctl, fd, armed ? PERFROI_IOC_REFRESH : PERFROI_IOC_DISABLE,
			    armed ? PERFROI_BELL_CREDIT - thread->credit : 0) < 0)
		return;
	if (armed)
		thread->credit = PERFROI_BELL_CREDIT;
	thread->armed = (uint32_t)armed;
	thread->calm_reads = thread->rings = 0;
	thread->marks_then = thread->block->costs.marks;
	thread->set_at = now;
}

/* Decides anew, before a begin's reading. */
PERFROI_FUNCTION void perfroi_bell_tend(struct perfroi_thread *thread, uint64_t now)
{
	uint64_t regions = thread->block->costs.marks - thread->marks_then;
	if (!thread->armed) {
		if (thread->calm_reads >= PERFROI_CALM_READS)
			perfroi_bell_set(thread, 1, now);
	} else if (thread->credit <= PERFROI_BELL_CREDIT / 2 ||
		   now - thread->set_at > PERFROI_BELL_REVIEW) {
		perfroi_bell_set(thread,
				 regions >= (uint64_t)thread->rings * PERFROI_REGIONS_A_FAULT &&
					 now - thread->set_at < regions * 2 * PERFROI_QUICK,
				 now);
	}
}

PERFROI_DEFINITIONS_END

#endif
