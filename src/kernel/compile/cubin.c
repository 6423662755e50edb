#include "kernel/compile/cubin.h"

#include "base/checked.h"

#include <string.h>

#define DATA_SECTION ".nv.global.init"

static bool fits(uint64_t offset, uint64_t bytes, uint64_t total) {
    return offset <= total && bytes <= total - offset;
}

/* Copies the `index`-th item of a table in the file; false past the end of either. */
static bool read_item(const isti_cubin *cubin, const Elf64_Shdr *table, size_t index, size_t bytes,
                      void *out) {
    if (!fits(table->sh_offset, table->sh_size, cubin->file->length) || index >= table->sh_size / bytes)
        return false;
    memcpy(out, cubin->file->bytes + table->sh_offset + index * bytes, bytes);
    return true;
}

static bool read_section(const isti_cubin *cubin, size_t index, Elf64_Shdr *out) {
    Elf64_Shdr table = {.sh_offset = cubin->head.e_shoff, .sh_size = cubin->head.e_shnum * sizeof *out};
    return read_item(cubin, &table, index, sizeof *out, out);
}

/* The file is followed by a zero, so any string in it ends. */
static const char *name_at(const isti_cubin *cubin, const Elf64_Shdr *names, uint32_t offset) {
    return fits(names->sh_offset, offset, cubin->file->length)
               ? cubin->file->bytes + names->sh_offset + offset
               : "";
}

/* An Elf64_Rel is the start of an Elf64_Rela, and leaves the addend in the place itself. */
static bool relocate(const isti_cubin *cubin, const Elf64_Shdr *table) {
    bool has_addend = table->sh_type == SHT_RELA;
    Elf64_Rela item = {0};
    for (size_t i = 0; read_item(cubin, table, i, has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel), &item);
         i++) {
        Elf64_Sym symbol;
        if (!read_item(cubin, &cubin->symbols, ELF64_R_SYM(item.r_info), sizeof symbol, &symbol) ||
            !fits(item.r_offset, sizeof(void *), cubin->data_bytes))
            return false;
        if (!has_addend)
            memcpy(&item.r_addend, cubin->data + item.r_offset, sizeof item.r_addend);
        uint64_t offset = symbol.st_value + (uint64_t)item.r_addend;
        void *address =
            symbol.st_shndx == cubin->data_index && offset < cubin->data_bytes ? cubin->data + offset : NULL;
        memcpy(cubin->data + item.r_offset, &address, sizeof address);
    }
    return true;
}

static bool find_sections(isti_cubin *cubin, Elf64_Shdr *data) {
    Elf64_Shdr whole = {.sh_size = cubin->file->length}, section_names, section;
    if (!read_item(cubin, &whole, 0, sizeof cubin->head, &cubin->head) ||
        memcmp(cubin->head.e_ident, ELFMAG, SELFMAG) != 0 || cubin->head.e_ident[EI_CLASS] != ELFCLASS64 ||
        !read_section(cubin, cubin->head.e_shstrndx, &section_names))
        return false;
    for (size_t i = 0; read_section(cubin, i, &section); i++) {
        if (section.sh_type == SHT_SYMTAB)
            cubin->symbols = section;
        if (strcmp(name_at(cubin, &section_names, section.sh_name), DATA_SECTION) == 0) {
            cubin->data_index = i;
            *data = section;
        }
    }
    return read_section(cubin, cubin->symbols.sh_link, &cubin->names) &&
           fits(data->sh_offset, data->sh_size, cubin->file->length);
}

static ist_status refuse(void) {
    return ist_fail(IST_UNAVAILABLE,
                    "this NVRTC writes machine code in a form that isthmus " IST_VERSION " cannot read");
}

ist_status isti_cubin_read(const isti_text *file, isti_cubin *cubin) {
    Elf64_Shdr data = {0}, section;
    cubin->file = file;
    if (!find_sections(cubin, &data))
        return refuse();
    cubin->data_bytes = data.sh_size;
    cubin->data = isti_new(data.sh_size, 1, "a program's descriptors");
    if (!cubin->data)
        return IST_OUT_OF_MEMORY;
    memcpy(cubin->data, file->bytes + data.sh_offset, data.sh_size);
    for (size_t i = 0; cubin->data_index && read_section(cubin, i, &section); i++)
        if ((section.sh_type == SHT_REL || section.sh_type == SHT_RELA) &&
            section.sh_info == cubin->data_index && !relocate(cubin, &section))
            return refuse();
    return IST_OK;
}

void *isti_cubin_next(const isti_cubin *cubin, const char *prefix, size_t bytes, size_t *cursor) {
    for (Elf64_Sym symbol; read_item(cubin, &cubin->symbols, (*cursor)++, sizeof symbol, &symbol);)
        if (symbol.st_shndx == cubin->data_index && symbol.st_size == bytes &&
            fits(symbol.st_value, bytes, cubin->data_bytes) &&
            strncmp(name_at(cubin, &cubin->names, symbol.st_name), prefix, strlen(prefix)) == 0)
            return cubin->data + symbol.st_value;
    return NULL;
}
