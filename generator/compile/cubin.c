#include "compile/cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *bytes;
    LIST(const Elf64_Shdr) sections; /* none if it is no cubin */
    const char *names;
} Cubin;

static Cubin elf_of(const Buffer *buffer) {
    const Elf64_Ehdr *header = (const void *)buffer->data;
    if (buffer->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return (Cubin){0};
    const Elf64_Shdr *sections = (const void *)(buffer->data + header->e_shoff);
    return (Cubin){buffer->data,
                   {sections, header->e_shnum},
                   buffer->data + sections[header->e_shstrndx].sh_offset};
}

static Cubin cubin_of(const Buffer *buffer) {
    Cubin elf = elf_of(buffer);
    return elf.bytes && ((const Elf64_Ehdr *)elf.bytes)->e_machine == EM_CUDA ? elf : (Cubin){0};
}

Digest cubin_embedded(const Buffer *object) {
    Cubin elf = elf_of(object);
    EACH(section, elf.sections)
        if (text_equal(elf.names + section->sh_name, ".nv_fatbin"))
            return digest_of(elf.bytes + section->sh_offset, section->sh_size);
    return (Digest){0};
}

/* The name of the first that passes the test, or NULL. */
static const char *find_symbol(const Cubin *cubin, bool (*test)(const Elf64_Sym *, const char *name,
                                                                const char *section)) {
    EACH(table, cubin->sections) {
        LIST(const Elf64_Sym)
        symbols = {(const void *)(cubin->bytes + table->sh_offset),
                   table->sh_type == SHT_SYMTAB ? table->sh_size / sizeof(Elf64_Sym) : 0};
        EACH(symbol, symbols) {
            const char *name =
                cubin->bytes + cubin->sections.items[table->sh_link].sh_offset + symbol->st_name;
            size_t home = symbol->st_shndx < cubin->sections.count ? symbol->st_shndx : 0;
            if (test(symbol, name, cubin->names + cubin->sections.items[home].sh_name))
                return name;
        }
    }
    return NULL;
}

/* The outermost namespace of a mangled name, from its length on. */
static const char *namespace_of(const char *name) {
    char *own = (char *)name + (text_starts_with(name, "_ZN") ? strlen("_ZN") : strlen(name));
    char *text = NULL;
    size_t length = strtoul(own, &text, 10);
    return text_starts_with(text, "_INTERNAL_") ? text + strnlen(text, length) : own;
}

/* The toolkit's libraries bring hundreds of constants and empty function objects, and no state.
 * Nor do the pointers by which nvcc is made to spell out names. */
static bool is_variable(const Elf64_Sym *symbol, const char *name, const char *section) {
    Strings libraries = STRINGS("4cuda", "3cub", "6thrust", "4cute");
    EACH(library, libraries)
        if (text_starts_with(namespace_of(name), *library))
            return false;
    return symbol->st_size && text_starts_with(section, ".nv.global") &&
           !text_starts_with(name, "gs_name_");
}

bool cubin_is_stateless(const Buffer *buffer) {
    Cubin cubin = cubin_of(buffer);
    return cubin.sections.count && !find_symbol(&cubin, is_variable);
}

/* The driver supplies a few functions, but not those of the device runtime that launch kernels. */
static bool is_unresolved(const Elf64_Sym *symbol, const char *name, const char *section) {
    bool is_supplied = text_starts_with(name, "__") || text_starts_with(name, "cuda") ||
                       strings_find(STRINGS("vprintf", "malloc", "free"), name) >= 0;
    is_supplied &= !text_starts_with(name, "__cudaCDP") && !strstr(name, "LaunchDevice");
    (void)section;
    return symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_GLOBAL &&
           name[0] != '.' && !is_supplied && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

const char *cubin_unresolved(const Buffer *buffer) {
    Cubin cubin = cubin_of(buffer);
    return find_symbol(&cubin, is_unresolved);
}

/* An attribute is a format, a kind and two bytes, which in format 4 count those that follow. One
 * kind holds the number of a symbol, which depends on the rest of the cubin. */
static void add_attributes(Buffer *code, const unsigned char *at, size_t size) {
    enum { SIZED = 4, PARAMETER_BANK = 0x0A };
    for (const unsigned char *end = at + size; at + 4 <= end;) {
        size_t length = 4 + (at[0] == SIZED ? (size_t)(at[2] | at[3] << 8) : 0);
        buffer_add(code, at, at[1] == PARAMETER_BANK ? 0 : length);
        at += length;
    }
}

static bool add_kernel(const Cubin *cubin, const char *kernel, Buffer *code) {
    size_t before = code->size;
    EACH(section, cubin->sections) {
        const char *name = cubin->names + section->sh_name;
        const char *bytes = cubin->bytes + section->sh_offset;
        if (text_equal(name, ".nv.constant3"))
            return false;
        if (!text_equal(strrchr(name, '.') ? strrchr(name, '.') + 1 : "", kernel))
            continue;
        if (section->sh_size && text_starts_with(name, ".rel"))
            return false;
        buffer_format(code, "%.*s%lu", (int)(strlen(name) - strlen(kernel)), name,
                      section->sh_size);
        if (text_starts_with(name, ".nv.info"))
            add_attributes(code, (const unsigned char *)bytes, section->sh_size);
        else if (section->sh_type != SHT_NOBITS)
            buffer_add(code, bytes, section->sh_size);
    }
    return code->size > before;
}

Digest cubin_code(const Buffer *buffer, Strings kernels) {
    SCOPED_BUFFER(code);
    Cubin cubin = cubin_of(buffer);
    bool stands_alone = cubin_is_stateless(buffer);
    EACH(kernel, kernels)
        stands_alone = stands_alone && add_kernel(&cubin, *kernel, &code);
    return stands_alone ? digest_of(code.data, code.size) : (Digest){0};
}

Digest cubin_instructions(const Buffer *buffer, Strings kernels) {
    SCOPED_BUFFER(code);
    Cubin cubin = cubin_of(buffer);
    EACH(kernel, kernels)
        EACH(section, cubin.sections) {
            const char *name = cubin.names + section->sh_name;
            if (text_starts_with(name, ".text.") && text_equal(name + strlen(".text."), *kernel))
                buffer_add(&code, cubin.bytes + section->sh_offset, section->sh_size);
        }
    return code.size ? digest_of(code.data, code.size) : (Digest){0};
}
