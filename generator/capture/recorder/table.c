#include "capture/recorder/recorder.h"

#include <stdlib.h>

typedef struct TableSlot {
    XXH128_hash_t key;
    uintptr_t value;
} TableSlot;

static TableSlot *slot_for(const Table *table, XXH128_hash_t key) {
    for (size_t at = key.low64;; at++) {
        TableSlot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->value || XXH128_isEqual(slot->key, key))
            return slot;
    }
}

uintptr_t table_get(const Table *table, XXH128_hash_t key) {
    return table->count ? slot_for(table, key)->value : 0;
}

static void grow(Table *table) {
    Table old = *table;
    table->capacity = GREATER(2 * old.capacity, 256);
    table->slots = memory_new(table->capacity, sizeof(TableSlot));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(table, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void table_set(Table *table, XXH128_hash_t key, uintptr_t value) {
    if (2 * ++table->count > table->capacity)
        grow(table);
    *slot_for(table, key) = (TableSlot){key, value};
}
