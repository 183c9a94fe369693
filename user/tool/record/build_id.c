// SPDX-License-Identifier: GPL-2.0
#include "build_id.h"

#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define NOTE_ALIGN 4
#define MIN_ID_SIZE 2 /* the cache splits an id after its first byte */
#define MAX_NOTE_SECTIONS 32
#define MAX_SECTION_SIZE (1 << 20) /* of those that are read: notes, and the sections' names */

struct id_note {
	Elf64_Nhdr header; /* the same for 32 bits */
	char name[sizeof(ELF_NOTE_GNU)];
	uint8_t bytes[BUILD_ID_MAX_SIZE];
};

static struct build_id id_in_note(const Elf64_Nhdr *note, const char *name, const char *bytes)
{
	struct build_id id = {};

	if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof(ELF_NOTE_GNU) &&
	    !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) && note->n_descsz >= MIN_ID_SIZE) {
		id.size = MIN(note->n_descsz, BUILD_ID_MAX_SIZE);
		memcpy(id.bytes, bytes, id.size);
	}
	return id;
}

static bool read_header(int fd, GElf_Ehdr *header)
{
	Elf64_Ehdr bytes;
	bool found;
	Elf *elf;

	if (pread(fd, &bytes, sizeof(bytes), 0) != sizeof(bytes))
		return false;
	elf_version(EV_CURRENT);
	elf = elf_memory((char *)&bytes, sizeof(bytes));
	found = gelf_getehdr(elf, header);
	elf_end(elf);
	return found;
}

/* With no count in the header, a sparse file could have libelf allocate billions of sections. */
static Elf *begin_elf(int fd, Elf_Cmd command)
{
	GElf_Ehdr header;

	return read_header(fd, &header) && header.e_shnum ? elf_begin(fd, command, NULL) : NULL;
}

bool is_elf_program(int fd)
{
	GElf_Ehdr header;

	return read_header(fd, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

static struct build_id id_in_section(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	struct build_id id = {};
	size_t at = 0, name, bytes;
	GElf_Nhdr note;

	while (data && !id.size && (at = gelf_getnote(data, at, &note, &name, &bytes)))
		id = id_in_note(&note, (char *)data->d_buf + name, (char *)data->d_buf + bytes);
	return id;
}

struct build_id build_id_of_elf(int fd)
{
	Elf *elf = begin_elf(fd, ELF_C_READ);
	unsigned int tried = 0;
	Elf_Scn *section = NULL;
	struct build_id id = {};
	GElf_Shdr header;

	while (!id.size && tried < MAX_NOTE_SECTIONS && (section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    header.sh_size <= MAX_SECTION_SIZE) {
			id = id_in_section(section);
			tried++;
		}
	}
	elf_end(elf);
	return id;
}

/* Add to the end of @section, whose @header the caller then stores. */
static bool extend(Elf_Scn *section, GElf_Shdr *header, void *bytes, size_t size, Elf_Type type)
{
	Elf_Data *data = elf_newdata(section);

	if (!data)
		return false;
	data->d_buf = bytes;
	data->d_size = size;
	data->d_type = type;
	data->d_off = (int64_t)header->sh_size;
	data->d_align = 1;
	header->sh_size += size;
	return true;
}

/* The sections' names, the note and the table of sections go at @end. Nothing else moves. */
static bool append_note(Elf *elf, struct id_note *note, uint64_t end)
{
	char name[] = ".note.gnu.build-id";
	GElf_Shdr names_header, note_header = { .sh_type = SHT_NOTE, .sh_addralign = NOTE_ALIGN };
	Elf_Scn *names, *section;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return false;
	names = elf_getscn(elf, header.e_shstrndx);
	if (!gelf_getshdr(names, &names_header) || names_header.sh_size > MAX_SECTION_SIZE ||
	    !elf_getdata(names, NULL))
		return false;
	note_header.sh_name = names_header.sh_size;
	section = elf_newscn(elf);
	if (!extend(names, &names_header, name, sizeof(name), ELF_T_BYTE) ||
	    !extend(section, &note_header, note, sizeof(*note), ELF_T_NHDR))
		return false;
	names_header.sh_offset = end;
	note_header.sh_offset = roundup(end + names_header.sh_size, sizeof(uint64_t));
	header.e_shoff = roundup(note_header.sh_offset + sizeof(*note), sizeof(uint64_t));
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT | ELF_F_DIRTY);
	return gelf_update_shdr(names, &names_header) && gelf_update_shdr(section, &note_header) &&
	       gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
}

bool build_id_stamp(int fd, const struct build_id *id)
{
	struct id_note note = {
		.header = { sizeof(note.name), sizeof(note.bytes), NT_GNU_BUILD_ID },
		.name = ELF_NOTE_GNU,
	};
	Elf *elf = begin_elf(fd, ELF_C_RDWR);
	bool done;

	memcpy(note.bytes, id->bytes, sizeof(note.bytes));
	done = append_note(elf, &note, lseek(fd, 0, SEEK_END));
	elf_end(elf);
	return done;
}

struct build_id build_id_of_notes(const char *path)
{
	FILE *notes = fopen(path, "re");
	struct build_id id = {};
	Elf64_Nhdr note;
	char body[256];

	if (!notes)
		return id;
	while (!id.size && fread(&note, sizeof(note), 1, notes) == 1) {
		const size_t name_size = roundup((size_t)note.n_namesz, NOTE_ALIGN);
		const size_t body_size = name_size + roundup((size_t)note.n_descsz, NOTE_ALIGN);

		if (body_size > sizeof(body) || fread(body, 1, body_size, notes) != body_size)
			break;
		id = id_in_note(&note, body, body + name_size);
	}
	fclose(notes);
	return id;
}

bool build_id_equal(const struct build_id *left, const struct build_id *right)
{
	return !memcmp(left, right, sizeof(*left));
}

void build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, sizeof("ff"), "%02x", id->bytes[i]);
}
