/* Changes each field of each type in turn, and sees the digests that should cover it move. */
#include "device/protocol.h"
#include "model/identity.h"
#include "store/store.h"
#include "unit.h"

enum { DEEPEST = 7 };

typedef struct {
    Job job;
    Hardware hardware;
    Size size;
    Plan plan;
    Reference reference;
    Pairs files;
    Settings config;
    Images images;
    Sizes check_sizes;
    const char *compiler;
} World;

static const Schema as_world = RECORD(World,
    FIELD(World, job, &as_job),
    FIELD(World, hardware, &as_hardware),
    FIELD(World, size, &as_size),
    FIELD(World, plan, &as_plan),
    FIELD(World, reference, &as_reference),
    FIELD(World, files, &as_pairs),
    FIELD(World, config, &as_settings),
    FIELD(World, images, LIST_OF(&as_image)),
    FIELD(World, check_sizes, &as_sizes),
    FIELD(World, compiler, &as_text));

typedef struct {
    const char *path;
    Typed field;
} Leaf;

typedef LIST(Leaf) Leaves;

/* Gives every field a value, and lists those that hold one. Choices take their third name, which
 * makes an argument an inout with a random fill: the kind to which every field applies. */
static void populate(Typed typed, const char *path, int depth, Leaves *leaves, Arena *arena) {
    const Schema *schema = typed.schema->shorthand ? &as_integer : typed.schema;
    void *data = (void *)typed.data;
    if (schema_is_plain(schema)) {
        if (!schema_set(schema, data,
                        schema->names ? TEXT_VALUE(schema->names[schema->names[2] ? 2 : 0])
                                      : TEXT_VALUE("a"),
                        arena))
            schema_set(schema, data, INTEGER_VALUE(1), arena);
        *LIST_ADD(arena, leaves) = (Leaf){path, {schema, data}};
    }
    for (const Field *field = schema->fields; field && field->name; field++)
        populate(field_of(field, data), arena_format(arena, "%s.%s", path, field->name), depth + 1,
                 leaves, arena);
    if (schema->item && (depth < DEEPEST || schema->form == FORM_ARRAY))
        schema_reserve(schema, data, 1, arena);
    for (size_t i = 0; schema->item && i < schema_count(typed); i++)
        populate(schema_item(typed, i), path, depth + 1, leaves, arena);
}

static void change(Typed field, Arena *arena) {
    Value other = field.schema->names ? TEXT_VALUE(field.schema->names[1]) : TEXT_VALUE("b");
    if (field.schema->names)
        *(int *)field.data = 0;
    if (!schema_set(field.schema, (void *)field.data, other, arena) &&
        !schema_set(field.schema, (void *)field.data, INTEGER_VALUE(2), arena))
        *(bool *)field.data = true;
}

static Digest of_result(const World *world) {
    Conditions conditions = {&world->job,       &world->hardware, world->size,    &world->plan,
                             &world->reference, world->files,     world->compiler};
    return identity_of_result(identity_of_conditions(&conditions), world->config, &world->plan,
                              (Pairs){0});
}

static Digest of_inputs(const World *world) {
    Inputs inputs =
        identity_of_inputs(&world->job, &world->plan, &world->reference, world->check_sizes);
    return typed_digest(TYPED(as_inputs, &inputs));
}

static Digest of_binary(const World *world) {
    return identity_of_binary(world->plan.units.items, world->files, world->compiler);
}

static Digest of_behaviour(const World *world) {
    return identity_of_behaviour(&(Runnable){world->plan, world->images});
}

static Digest of_record(const World *world) {
    return identity_of_record(&world->plan);
}

static Digest of_checks(const World *world) {
    return identity_of_checks(&world->job, &world->plan);
}

static Digest of_data(const World *world) {
    return identity_of_data(&world->plan);
}

static bool is_listed(const char *path, const char *prefixes, Arena *arena) {
    Strings list = text_split(arena, prefixes, " ");
    EACH(prefix, list)
        if (text_starts_with(path + 1, *prefix))
            return true;
    return false;
}

/* Paths are given by how they start. What is not covered must leave the digest alone. */
static void assert_covers(Digest (*digest)(const World *), const char *covered,
                          const char *except) {
    for (size_t i = 0, count = 1; i < count; i++) {
        SCOPED_ARENA(arena);
        World world = {0};
        Leaves leaves = {0};
        populate(TYPED(as_world, &world), "", 0, &leaves, &arena);
        world.reference.plan->arguments.items[0].in_step = true;
        count = leaves.count;
        assert_true(count > 150);
        Leaf leaf = leaves.items[i];
        Digest before = digest(&world);
        change(leaf.field, &arena);
        bool wanted =
            is_listed(leaf.path, covered, &arena) && !is_listed(leaf.path, except, &arena);
        if (digest_equal(before, digest(&world)) == wanted)
            fail_msg("%s %s the digest", leaf.path, wanted ? "does not move" : "moves");
    }
}

/* The rival and `verify` judge no variant. The judges are covered in their arguments, and the
 * reference's own plan in its steps. Captured data is among the files. `inline` was true already.
 */
#define NOT_OF_REFERENCE                                                                           \
    "reference.verify reference.rival reference.judges reference.plan.accepts "                    \
    "reference.plan.arguments.inline reference.captured"

TEST(a_result_depends_on_all_that_decides_it) {
    assert_covers(
        of_result,
        "job.flush job.energy job.graph hardware.facts hardware.driver size plan reference files "
        "config compiler",
        NOT_OF_REFERENCE);
}

/* An argument's numbers say the same. */
#define OF_PARTS "plan.arguments.parts "

/* A change to these calls for the checks again, and for no search. */
#define OF_CHECKS                                                                                  \
    OF_PARTS                                                                                       \
    "plan.arguments.checking plan.arguments.rule.scales_abs "                                      \
    "plan.arguments.fields.argument.checking "                                                     \
    "plan.arguments.fields.argument.rule.scales_abs "

TEST(a_lock_entry_depends_on_the_script_and_not_on_the_machine) {
    assert_covers(of_inputs,
                  "job.options job.objective job.flush job.graph plan reference check_sizes",
                  "job.objectives " OF_CHECKS NOT_OF_REFERENCE);
    assert_covers(of_record, "plan", OF_CHECKS);
    assert_covers(of_checks, "job.checks_off plan.arguments", OF_PARTS);
}

static Digest of_domain(const World *world) {
    return identity_of_domain(&world->job);
}

TEST(a_tree_depends_on_the_domain_and_its_weights) {
    assert_covers(of_domain, "job.domain job.size_names job.sizes job.weights job.variants", "");
}

TEST(binaries_twins_and_data_depend_on_their_own_parts) {
    assert_covers(of_binary, "plan.units files compiler", "");
    assert_covers(of_behaviour, "plan images", "plan.units");
    assert_covers(of_data, "plan.arguments", "");
}

/* Fields must follow each other with no more than padding between. */
static void assert_whole(const Schema *schema, int depth) {
    size_t end = 0;
    for (const Field *field = schema->fields; field && field->name && depth < 2 * DEEPEST;
         field++) {
        size_t align = field->schema->form == FORM_DIGEST ? 1 : LESSER(field->size, sizeof(void *));
        if (field->size != field->schema->size || field->offset - end >= align)
            fail_msg("`%s` has the wrong schema, or the member before it is in no table",
                     field->name);
        assert_whole(field->schema, depth + 1);
        end = field->offset + field->size;
    }
    assert_true(!end || schema->size - end < sizeof(void *));
    if (schema->item)
        assert_whole(schema->item, depth + 1);
}

TEST(every_member_is_in_its_table_and_survives_a_round_trip) {
    const Schema *const schemas[] = {&as_request, &as_reply,  &as_reference,
                                     &as_binary,  &as_stored, &as_run};
    for (size_t i = 0; i < COUNT_OF(schemas); i++) {
        SCOPED_ARENA(arena);
        Typed first = {schemas[i], arena_new(&arena, 1, schemas[i]->size)};
        void *second = arena_new(&arena, 1, schemas[i]->size);
        Error error;
        assert_whole(schemas[i], 0);
        populate(first, "", 0, &(Leaves){0}, &arena);
        if (!decode_text(encode_line(&arena, first), schemas[i], second, &arena, &error))
            fail_msg("%s", error.message);
        schema_own(schemas[i], second, &arena);
        assert_true(typed_equal(schemas[i], first.data, second));
    }
}

RUN_ALL(RUN(a_result_depends_on_all_that_decides_it),
        RUN(a_lock_entry_depends_on_the_script_and_not_on_the_machine),
        RUN(a_tree_depends_on_the_domain_and_its_weights),
        RUN(binaries_twins_and_data_depend_on_their_own_parts),
        RUN(every_member_is_in_its_table_and_survives_a_round_trip))
