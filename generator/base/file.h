/* Files, folders and paths. */
#pragma once

#include "base/digest.h"

#define FILE_SIZE_LIMIT ((size_t)1 << 30)

/* Replaces the buffer's contents. Refuses a file above FILE_SIZE_LIMIT. */
bool file_read(const char *path, Buffer *contents, Error *error);
/* UTF-8 text, less any byte order mark, with CRLF turned into LF. */
bool file_read_text(const char *path, Buffer *text, Error *error);
/* The same for C++ or Python, in which a lone CR ends a line too. */
bool file_read_code(const char *path, Buffer *text, Error *error);
/* The last step of that. */
void code_tidy(Buffer *text);
/* What file_read_text does to a file's contents. */
bool text_tidy(Buffer *text, const char *path, Error *error);
/* Readers see the old file or the whole new one. Makes missing folders. */
bool file_write(const char *path, const void *data, size_t size, Error *error);
/* As file_write, and on the disk before it returns. */
bool file_write_durably(const char *path, const void *data, size_t size, Error *error);
bool file_write_text(const char *path, const char *text, Error *error);
bool file_exists(const char *path);
/* Surely not there, as against being out of reach. */
bool file_is_absent(const char *path);
/* Sets the error from errno, for a call that could not `verb` the path. Always false. */
bool file_cannot(const char *verb, const char *path, Error *error);
/* Of the file as file_read_text gives it; empty if it cannot be read. */
Digest file_text_digest(const char *path);
/* Of the bytes of a file of any size. */
bool file_digest(const char *path, Digest *digest, Error *error);

/* Where a folder of content-addressed files keeps the one with this hash. */
char *file_by_hash(Arena *arena, const char *folder, Digest hash);

bool folder_exists(const char *path);
bool folder_make(const char *path, Error *error);
/* A new, empty folder within `parent`, or NULL. */
char *folder_temporary(Arena *arena, const char *parent, Error *error);
/* The paths of the folder's entries whose names end with `ending`, sorted. */
Strings folder_list(Arena *arena, const char *folder, const char *ending);
void folder_remove(const char *path);

/* `path` itself if it is absolute. */
char *path_join(Arena *arena, const char *folder, const char *path);
char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
char *path_absolute(Arena *arena, const char *path);
/* Replaces the last extension, if there is one. */
char *path_with_extension(Arena *arena, const char *path, const char *extension);
/* Where PATH has this program, or NULL. */
char *path_of_program(Arena *arena, const char *name);
