#include "sampling/table.h"

#include <stdlib.h>

static uint32_t *slot_of(const struct table *table, uint64_t first, uint64_t second)
{
	const uint64_t golden = 0x9e3779b97f4a7c15;
	uint64_t hash = (first * golden ^ first >> 32) + second;
	for (hash = (hash ^ hash >> 29) * golden >> 32;; hash++) {
		uint32_t *slot = &table->slots[hash & (table->slot_count - 1)];
		const struct entry *entry = *slot ? &table->entries.items[*slot - 1] : NULL;
		if (!entry || (entry->first == first && entry->second == second))
			return slot;
	}
}

static void grow(struct table *table)
{
	uint32_t number = 0;
	free(table->slots);
	table->slot_count = table->slot_count ? 2 * table->slot_count : 64;
	table->slots = xcalloc(table->slot_count, sizeof *table->slots);
	EACH(entry, table->entries)
		*slot_of(table, entry->first, entry->second) = ++number;
}

uint32_t table_number(struct table *table, uint64_t first, uint64_t second, uint32_t limit)
{
	if (2 * table->entries.count >= table->slot_count)
		grow(table);
	uint32_t *slot = slot_of(table, first, second);
	if (!*slot && table->entries.count < limit) {
		*APPEND(table->entries) = (struct entry){ first, second };
		*slot = table->entries.count;
	}
	return *slot - 1;
}

bool table_count(struct table *table, uint64_t first, uint64_t second, uint32_t limit,
		 uint64_t events)
{
	uint32_t number = table_number(table, first, second, limit);
	if (number == NO_ENTRY)
		return false;
	table->entries.items[number].samples++;
	table->entries.items[number].events += events;
	return true;
}

void table_finish(struct table *table)
{
	free(table->entries.items);
	free(table->slots);
	*table = (struct table){ 0 };
}
