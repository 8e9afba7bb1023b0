/* The driver cannot list a module's variables, so their names are read from each cubin as it is
 * loaded. */
#include "capture/recorder/recorder.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>

enum { MOST_VARIABLES = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *names[MOST_VARIABLES];
static _Atomic size_t count;

Strings variables_known(void) {
    return (Strings){names, count};
}

/* The toolkit's libraries bring hundreds of empty objects, and the compiler its own strings. */
static void note_symbol(const Elf64_Sym *symbol, const char *name, const char *section) {
    bool is_data = text_starts_with(section, ".nv.global") || text_equal(section, ".nv.constant3");
    if (!is_data || !symbol->st_size || *name == '$' || text_starts_with(name, "__") ||
        (symbol->st_size == 1 && text_starts_with(name, "_ZN")))
        return;
    pthread_mutex_lock(&lock);
    if (count < MOST_VARIABLES && strings_find(variables_known(), name) < 0) {
        names[count] = strdup(name);
        count += names[count] != NULL;
    }
    pthread_mutex_unlock(&lock);
}

void variables_note(const CuptiModule *module) {
    const char *cubin = module->cubin;
    const Elf64_Ehdr *header = (const void *)cubin;
    if (!cubin || module->bytes < sizeof *header || memcmp(cubin, ELFMAG, SELFMAG) != 0 ||
        header->e_shstrndx >= header->e_shnum)
        return;
    LIST(const Elf64_Shdr) sections = {(const void *)(cubin + header->e_shoff), header->e_shnum};
    const char *titles = cubin + sections.items[header->e_shstrndx].sh_offset;
    EACH(table, sections) {
        LIST(const Elf64_Sym)
        symbols = {(const void *)(cubin + table->sh_offset),
                   table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof(Elf64_Sym) : 0};
        EACH(symbol, symbols)
            if (symbol->st_shndx < sections.count)
                note_symbol(symbol,
                            cubin + sections.items[table->sh_link].sh_offset + symbol->st_name,
                            titles + sections.items[symbol->st_shndx].sh_name);
    }
}
