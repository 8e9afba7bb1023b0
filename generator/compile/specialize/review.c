#include "compile/specialize/review.h"

#include "base/file.h"
#include "compile/source/source.h"
#include "compile/specialize/barriers.h"
#include "compile/specialize/kernel.h"

#include <string.h>

enum { MOST_FILES = 200 }; /* that are read for more than the kernel itself */

/* A word that stands in the way, and what it may mean. */
typedef struct {
    const char *words;
    const char *meaning;
} Hazard;

/* Code that the review cannot see into, and which may do anything. */
static const Hazard unseen[] = {
    {"asm __asm __asm__", "inline PTX may read %ctaid, or wait for other threads"},
    {"cub cute cutlass nvcuda thrust atomic atomic_ref barrier pipeline ptx",
     "what that library does is not known"},
    {0}};

static const Hazard across_blocks[] = {
    {"this_grid grid_group this_multi_grid", "its blocks may work as one grid"},
    {"this_cluster cluster_group __cluster_dims__ __clusterIdx __clusterRelativeBlockIdx "
     "__clusterRelativeBlockRank",
     "its blocks may work as clusters"},
    {"group_index", "that reads blockIdx"},
    {"volatile __threadfence __threadfence_system __nanosleep __ldcv __ldcg __nv_atomic_load",
     "its blocks may wait for each other"},
    {0}};

static const Hazard early[] = {
    {"cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion",
     "it may start before the kernel before it has ended"},
    {0}};

typedef struct {
    Review review;
    Reach reach;
    Arena *arena; /* of the review */
} Reviewer;

static const char *because(const Reviewer *self, Token word, const char *meaning) {
    return arena_format(self->arena, "it uses `%.*s`, and %s", word.length, word.start, meaning);
}

static const char *find_hazard(const Reviewer *self, const Hazard *hazards) {
    for (const Hazard *hazard = hazards; hazard->words; hazard++)
        EACH(reached, self->reach)
            EACH(token, reached->declaration->tokens)
                if (token_is_any(*token, hazard->words))
                    return because(self, *token, hazard->meaning);
    return NULL;
}

static const char *find_pasting(const Reviewer *self) {
    EACH(reached, self->reach)
        EACH(token, reached->declaration->tokens)
            if (token_is(*token, "#") && token_is(token[1], "#"))
                return because(self, reached->declaration->tokens.items[0],
                               "that macro makes names which cannot be followed");
    return NULL;
}

/* One whose result is used may be a lock, a ticket or a flag. */
static const Token *find_atomic(const Reviewer *self, bool with_result) {
    EACH(reached, self->reach)
        EACH(token, reached->declaration->tokens) {
            bool is_atomic =
                (token_starts_with(*token, "atomic") || token_starts_with(*token, "__nv_atomic")) &&
                token_is(token[1], "(");
            const Token *end =
                reached->declaration->tokens.items + reached->declaration->tokens.count;
            const Token *close = is_atomic ? token_closing(token + 1, end) : end;
            bool is_statement =
                close < end && token_is(close[1], ";") && token_is_any(token[-1], "; { } ) else");
            if (is_atomic && (!with_result || !is_statement))
                return token;
        }
    return NULL;
}

/* Only the kernel's own text can be given another blockIdx. */
static const char *find_outside_index(const Reviewer *self) {
    EACH(reached, self->reach)
        EACH(token, reached->declaration->tokens) {
            const Declaration *own = reached->declaration;
            bool is_index = token_is_any(*token, "blockIdx gridDim");
            if (is_index && reached->is_outside)
                return arena_format(self->arena, "%s, outside the kernel's body, reads %s",
                                    own->name ? token_text(*own->name, self->arena)
                                    : own->names.count
                                        ? token_text(*own->names.items[0], self->arena)
                                        : "an operator",
                                    token_text(*token, self->arena));
            if (is_index && token_is(token[-1], ":") && token_is(token[-2], ":"))
                return because(self, *token, "names the global one");
        }
    return NULL;
}

/* A local class, or a lambda that does not capture whatever it needs. */
static bool has_local_functions(Tokens body) {
    EACH(token, body)
        if ((token_is_any(*token, "struct class") && token_is(token[2], "{")) ||
            (token_is(*token, "[") && token_is_any(token[-1], "= ( ,") &&
             !token_is_any(token[1], "& =")))
            return true;
    return false;
}

static const char *first_of(Strings reasons) {
    EACH(reason, reasons)
        if (*reason)
            return *reason;
    return NULL;
}

/* Adds what one definition of the kernel forbids. */
static void review_definition(Reviewer *self, const Declaration *kernel, const char *unread) {
    Review *review = &self->review;
    const Token *barrier = barriers_first(self->reach);
    const Token *divergence = barriers_divergence(self->reach);
    const Token *atomic = find_atomic(self, false);
    const Token *ticket = find_atomic(self, true);
    const char *unknown = first_of(STRINGS(unread, find_hazard(self, unseen), find_pasting(self)));
    const char *across = find_hazard(self, across_blocks);
    EACH(reached, self->reach)
        review->has_shared |= tokens_have_any(reached->declaration->tokens, "__shared__");
    EACH(token, kernel->body)
        review->has_loops |= statement_is_open_loop(token, kernel->body.items + kernel->body.count);
    review->has_local_functions |= has_local_functions(kernel->body);
    review->runs_early = first_of(STRINGS(review->runs_early, find_hazard(self, early)));
    review->talks =
        first_of(STRINGS(review->talks, unknown, across,
                         barrier || atomic ? because(self, barrier ? *barrier : *atomic,
                                                     "its threads may pass data through memory")
                                           : NULL));
    review->needs_own_block = first_of(STRINGS(
        review->needs_own_block, unknown, across, review->runs_early, find_outside_index(self),
        ticket ? because(self, *ticket, "its blocks may wait for each other") : NULL,
        divergence ? because(self, *divergence,
                             "some threads may then miss a barrier or a warp-wide operation")
                   : NULL,
        review->has_local_functions
            ? "a lambda or a class within it could not be given another blockIdx"
            : NULL));
}

/* What all its declarations agree on. */
static void review_parameters(Reviewer *self, const Declaration *kernel, bool is_first) {
    Review *review = &self->review;
    if (!is_first && kernel->parameters.count != review->parameters.count) {
        review->unreadable = "kernels of its name take different parameters";
        return;
    }
    EACH(tokens, kernel->parameters) {
        KernelParameter parameter = kernel_parameter(*tokens);
        ParameterReview *own =
            is_first ? LIST_ADD(self->arena, &review->parameters)
                     : &review->parameters.items[POSITION(tokens, kernel->parameters)];
        bool is_defined = kernel->body.count > 0;
        if (is_first)
            *own = (ParameterReview){true, true, true};
        own->is_pointer &= !is_defined || (parameter.is_pointer && parameter.name);
        own->points_to_const &= !is_defined || parameter.points_to_const;
        own->is_copied &= !is_defined || parameter.is_copied;
        if (tokens_have_any(*tokens, "(") && !tokens_have_any(*tokens, "="))
            review->unreadable = "a macro or a function type stands among its parameters";
    }
}

/* The unit's macros are declared too. So is one that holds the template's arguments, which the
 * kernel is taken to use. */
static const char *macros_text(const Unit *unit, const char *kernel, bool with_numbers,
                               Arena *arena) {
    SCOPED_BUFFER(text);
    Pairs macros = unit_macros(unit, arena);
    EACH(macro, macros)
        buffer_format(&text, "#define %s %s\n", macro->name,
                      with_numbers || !text_to_real(macro->text, &(double){0}) ? macro->text : "0");
    EACH(flag, unit->flags) {
        const char *rest = text_starts_with(*flag, "-D")                ? *flag + 2
                           : text_starts_with(*flag, "--define-macro=") ? strchr(*flag, '=') + 1
                                                                        : *flag;
        if (strchr(rest, '=') && *rest != '-')
            buffer_format(&text, "#define %.*s %s\n", (int)strcspn(rest, "="), rest,
                          strchr(rest, '=') + 1);
    }
    buffer_format(&text, "#define __global__ __global__ %s\n", kernel + strcspn(kernel, "<"));
    return buffer_finish(&text, arena);
}

static bool read_declarations(const Job *job, const Unit *unit, const char *kernel, Scan *scan,
                              Declarations *all, Error *error) {
    Arena *arena = &scan->arena;
    const char *text = NULL;
    if (!scan_unit(scan, job->folder, unit, error) ||
        !source_expand(unit, scan, job->folder, arena, &text, &(Strings){0}, error))
        return false;
    declarations_add(all, macros_text(unit, kernel, false, arena), arena);
    declarations_add(all, text, arena);
    for (size_t i = 1; i < scan->files.count; i++) {
        SCOPED_BUFFER(header);
        if (!file_read_code(path_join(arena, job->folder, scan->files.items[i].name), &header,
                            error))
            return false;
        if (scan->files.count <= MOST_FILES || strstr(header.data, kernel_base_name(kernel, arena)))
            declarations_add(all, buffer_finish(&header, arena), arena);
    }
    return true;
}

static bool make_review(const Job *job, const Unit *unit, const char *kernel, Review *review,
                        Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    Reviewer self = {.arena = &job->memo->arena};
    Declarations all = {0};
    size_t declared = 0;
    size_t defined = 0;
    if (!read_declarations(job, unit, kernel, &scan, &all, error))
        return false;
    const char *name = kernel_base_name(kernel, &scan.arena);
    const char *unread = scan.files.count > MOST_FILES
                             ? "its source includes too many files to review"
                         : scan.has_computed ? "a macro names a file that its source includes"
                                             : NULL;
    EACH(declaration, all) {
        if (!kernel_is(declaration, name))
            continue;
        review_parameters(&self, declaration, declared++ == 0);
        if (!declaration->body.count)
            continue;
        defined++;
        self.reach = reach_from(declaration, all, &scan.arena);
        review_definition(&self, declaration, unread);
    }
    *review = self.review;
    review->unreadable = defined ? review->unreadable
                                 : "its definition is not written out in the source or its headers";
    return true;
}

const Review *review_kernel(const Job *job, const Unit *unit, const char *kernel, Error *error) {
    SCOPED_ARENA(arena);
    Digest key = DIGEST(unit->source, kernel,
                        macros_text(unit, kernel, text_ends_with(unit->source, ".m4"), &arena));
    Review *review = digest_map_get(&job->memo->known, key);
    if (review)
        return review;
    review = arena_new(&job->memo->arena, 1, sizeof *review);
    if (!make_review(job, unit, kernel, review, error))
        return NULL;
    digest_map_set(&job->memo->known, key, review);
    return review;
}
