/* Links a backward job's values to those of its forward job, by their names. */
#include "emit/python_call.h"

/* Where the backward job gets a value from. It is the Link of a wheel's _signatures.py. */
typedef struct {
    enum { LINK_NONE, LINK_SAME, LINK_OF, LINK_FOR, LINK_FREE } role;
    size_t position; /* among the forward job's values */
} Link;

typedef LIST(Link) Links;

static bool is_gradient_of(const Backward *backward, const char *name, const char *of,
                           Arena *arena) {
    const char *stated = pairs_get(backward->gradients, of);
    Strings usual = STRINGS(arena_format(arena, "d%s", of), arena_format(arena, "d_%s", of),
                            arena_format(arena, "grad_%s", of));
    return stated ? text_equal(stated, name) : strings_find(usual, name) >= 0;
}

static Link link_of(const Backward *backward, CallValues forward, const CallValue *value,
                    Arena *arena) {
    bool gives = call_value_is_output(value);
    EACH(own, forward)
        if (!gives && text_equal(own->own_name, value->own_name) &&
            call_value_is_array(own) == call_value_is_array(value))
            return (Link){LINK_SAME, POSITION(own, forward)};
    EACH(own, forward)
        if (call_value_is_array(own) && call_value_is_array(value) &&
            call_value_is_output(own) != gives &&
            is_gradient_of(backward, value->own_name, own->own_name, arena))
            return (Link){gives ? LINK_FOR : LINK_OF, POSITION(own, forward)};
    return (Link){gives || !value->argument ? LINK_FREE : LINK_NONE};
}

static bool find_links(const Job *job, CallValues forward, CallValues other, Links *links,
                       Arena *arena, Error *error) {
    const Backward *backward = job->backward;
    EACH(value, other) {
        Link link = *LIST_ADD(arena, links) = link_of(backward, forward, value, arena);
        if (link.role == LINK_NONE)
            return fail(error, ERROR_INPUT,
                        "%s: %s takes '%s', which is neither an argument of %s nor the gradient of "
                        "one of its outputs; rename it, or name it in backward.gradients",
                        backward->place, backward->job, value->own_name, job_public_name(job));
    }
    return true;
}

static bool check_inputs(const Backward *backward, CallValues values, Error *error) {
    EACH(value, values)
        if (value->argument && value->argument->kind == GS_INOUT)
            return fail(error, ERROR_INPUT,
                        "%s: a job with a backward, and that job, cannot change an input; make "
                        "'%s' a gs.input and a gs.output",
                        backward->place, value->own_name);
    return true;
}

static bool check_gradients(const Backward *backward, Links links, Error *error) {
    bool takes = false;
    bool gives = false;
    EACH(link, links) {
        takes |= link->role == LINK_OF;
        gives |= link->role == LINK_FOR;
    }
    return (takes && gives) ||
           fail(error, ERROR_INPUT,
                "%s: %s must take the gradient of an output, and give that of an input; name the "
                "gradient of x dx, or say what it is called in backward.gradients",
                backward->place, backward->job);
}

static const char *links_text(Links links, Arena *arena) {
    static const char *const roles[] = {[LINK_SAME] = "same", [LINK_OF] = "of", [LINK_FOR] = "for"};
    Strings texts = {0};
    EACH(link, links)
        strings_add(&texts, arena,
                    link->role == LINK_FREE ? "_Link(\"free\")"
                                            : arena_format(arena, "_Link(\"%s\", %zu)",
                                                           roles[link->role], link->position));
    return text_join(arena, texts, ", ");
}

const char *python_backward(const Bundle *bundle, const Shipment *shipment, Arena *arena,
                            Error *error) {
    const Backward *backward = shipment->job->backward;
    CallValues forward = call_values(shipment, arena);
    CallValues other = {0};
    Links links = {0};
    if (!backward)
        return "None";
    EACH(each, bundle->shipments)
        if (text_equal(job_public_name(each->job), backward->job))
            other = call_values(each, arena);
    if (!other.count) {
        error_set(error, ERROR_INPUT,
                  "%s: the backward job '%s' is not in this wheel; build the two jobs together",
                  backward->place, backward->job);
        return NULL;
    }
    if (!find_links(shipment->job, forward, other, &links, arena, error) ||
        !check_inputs(backward, forward, error) || !check_inputs(backward, other, error) ||
        !check_gradients(backward, links, error))
        return NULL;
    return arena_format(arena, "(\"%s\", [%s])", python_name(arena, backward->job),
                        links_text(links, arena));
}
