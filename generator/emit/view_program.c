/* The executable: the job's arguments, and the counts and fills that it gives them by default. */
#include "emit/views.h"

enum { MAX_ITEMS = 256 };

typedef struct {
    const Argument *argument;
    const char *name;
    int64_t owner; /* of a struct's field; else -1 */
    int64_t offset;
} Item;

typedef LIST(Item) Items;

/* The arguments, then the fields of the structs among them. */
static Items items_of(Arena *arena, const Plan *plan) {
    Arguments own = plan_own_arguments(plan);
    Items items = {0};
    EACH(argument, own)
        *LIST_ADD(arena, &items) = (Item){argument, argument->name, -1};
    EACH(argument, own)
        EACH(member, argument->members)
            *LIST_ADD(arena, &items) =
                (Item){&member->argument,
                       arena_format(arena, "%s.%s", argument->name, member->argument.name),
                       argument - own.items, member->offset};
    return items;
}

static void describe_items(View *view, Items items) {
    Arena *arena = view->arena;
    Rows rows = {0};
    Rows judges = {0};
    EACH(item, items) {
        gs_rule rule = item->argument->rule;
        const char *judge = item->argument->judge ? arena_format(arena, "gs_judge_%zu_%s",
                                                                 judges.count, view->job->name)
                                                  : "NULL";
        if (item->argument->judge)
            add_line(arena, &judges, "%s", judge);
        m4_add_row(
            arena, &rows, M4_TEXT("label", text_c_literal(arena, item->name)),
            M4_TEXT("kind", c_kind(arena, item->argument)),
            M4_TEXT("element", c_element(item->argument)),
            M4_TEXT("rule", arena_format(arena, "%.17g, %.17g, %.17g, %d, %d", rule.rel, rule.abs,
                                         rule.outliers, rule.comparison, rule.scales_abs)),
            M4_TEXT("judge", judge), M4_NUMBER("owner", item->owner),
            M4_NUMBER("offset", item->offset), M4_FLAG("optional", item->argument->optional),
            M4_FLAG("zeroed", item->argument->zeroed));
    }
    view_define(view, M4_ROWS("items", rows), M4_ROWS("judges", judges));
}

static bool add_variant(const View *view, Blobs *blobs, const ShippedVariant *shipped,
                        Rows *variants, Error *error) {
    Arena *arena = view->arena;
    const Gpu *gpu = &shipped->entry->gpu;
    Items recorded = items_of(arena, &shipped->record);
    Items plain = items_of(arena, &shipped->variant.plan);
    Rows data = {0};
    for (size_t i = 0; i < LESSER(recorded.count, plain.count); i++) {
        const Argument *argument = recorded.items[i].argument;
        const char *fill =
            blob_fill(blobs, arena, argument, plain.items[i].argument->count.number, false, error);
        if (!fill)
            return false;
        if (argument->kind != GS_SCRATCH)
            m4_add_row(arena, &data, M4_NUMBER("position", i),
                       M4_TEXT("count", expression_text(arena, &argument->count)),
                       M4_TEXT("fill", fill), M4_TEXT("layout", c_layout(arena, argument)));
    }
    const char *facts =
        arena_format(arena, "%ld, %ld, %ld, %ld", gpu->sm_count, gpu->max_threads_per_block,
                     gpu->max_shared_per_block, gpu->l2_bytes);
    m4_add_row(arena, variants, M4_NUMBER("number", POSITION(shipped, view->shipment->variants)),
               M4_TEXT("comment", c_comment(view, shipped)), M4_TEXT("facts", facts),
               M4_ROWS("data", data));
    return true;
}

static const char *domain_text(const Job *job, Arena *arena) {
    Strings spans = {0};
    EACH(span, job->domain)
        strings_add(
            &spans, arena,
            arena_format(
                arena, "%s from %ld to %ld%s", job->size_names.items[POSITION(span, job->domain)],
                span->first, span->last,
                span->multiple > 1 ? arena_format(arena, " in steps of %ld", span->multiple) : ""));
    return arena_format(arena, "what the script accepts of %s", text_join(arena, spans, " and "));
}

static const char *reach_of(const Job *job, const ShippedVariant *shipped, Arena *arena) {
    const Range *range = &shipped->ranked->range;
    if (!range->limit.count)
        return "";
    return arena_format(arena, "; serves %s%s%s",
                        job_range_text(job, arena, range->least, range->limit),
                        range->lengths.count ? ", with buffers of at most " : "",
                        map_text(arena, TYPED(as_size, &range->lengths)));
}

static int least_driver(const View *view) {
    return view_is_host(view) ? 0 : view->shipment->least_cuda >= 13000 ? 580 : 550;
}

static void add_skipped_checks(const View *view, Rows *lines) {
    Strings said = {0};
    EACH(shipped, view->shipment->variants)
        EACH(skipped, shipped->entry->checks.skipped) {
            const char *sentence =
                arena_format(view->arena, "Not checked in full on %s: %s, because %s.\n",
                             shipped->entry->gpu.name, skipped->name, skipped->text);
            if (strings_find(said, sentence) < 0)
                add_line(view->arena, lines, "%s", text_c_literal(view->arena, sentence));
            strings_add(&said, view->arena, sentence);
        }
}

/* An entry's first variant has the rule, and the other members follow it. */
static void add_rules(const View *view, Rows *lines) {
    Arena *arena = view->arena;
    EACH(shipped, view->shipment->variants) {
        const Dispatch *dispatch = shipped->entry->dispatch;
        if (!dispatch || shipped->is_reserve || shipped_is_specialized(shipped))
            continue;
        add_line(arena, lines, "\"Of %zu variants, %s.\\n\"", 1 + shipped->entry->reserves.count,
                 rule_text(&dispatch->rule, arena));
        EACH(formula, dispatch->rule.formulas)
            add_line(arena, lines, "\"  the cost of variant %zu is %s\\n\"",
                     POSITION(formula, dispatch->rule.formulas),
                     formula_text(formula, view->job->size_names, arena));
    }
}

static Rows summary_of(const View *view) {
    Arena *arena = view->arena;
    const Job *job = view->job;
    Rows lines = {0};
    add_line(arena, &lines, "\"%s, made by Gridsmith, runs %s.\\n\"", job->name,
             job->domain.count ? domain_text(job, arena)
             : job->accepts
                 ? "the tuned sizes, and those that the script accepts as far as they were checked"
                 : "the tuned sizes only");
    if (view_is_host(view))
        add_line(arena, &lines,
                 "\"It was built for the host device: it runs on the CPU, and its times are CPU "
                 "times.\\n\"");
    if (!view_is_host(view))
        add_line(arena, &lines, "\"It needs NVIDIA driver %d or later.\\n\"", least_driver(view));
    if (job->reference == REFERENCE_BASELINE)
        add_line(arena, &lines,
                 "\"Its variants were compared with the baseline's output only.\\n\"");
    if (view->shipment->options.variants > 1)
        add_line(arena, &lines,
                 "\"It tries the runners-up at run time, and settles on the quickest.\\n\"");
    EACH(shipped, view->shipment->variants)
        add_line(arena, &lines, "\"  %s, %g ms%s%s%s%s\\n\"", c_comment(view, shipped),
                 shipped->ranked->time_ms,
                 shipped->rank                               ? " (runner-up)"
                 : shipped->is_reserve && !job->domain.count ? " (reserve)"
                                                             : "",
                 reach_of(job, shipped, arena),
                 shipped->rebuilt ? " (rebuilt: this is not the binary that was timed)" : "",
                 shipped->unchecked ? " (unchecked: it has not passed this release's checks)" : "");
    add_rules(view, &lines);
    add_skipped_checks(view, &lines);
    return lines;
}

/* What `--info --json` says of each variant. */
typedef struct {
    const char *gpu;
    Size size;
    Ranked ranked;
    const char *role;
    bool rebuilt;
    bool has_ptx;
    bool unchecked;
    Pairs skipped;
} Facts;

static const Schema as_facts = RECORD(Facts,
    FIELD(Facts, gpu, &as_text),
    FIELD(Facts, size, &as_size),
    NAMED_FIELD("config", Facts, ranked.config, &as_settings),
    NAMED_FIELD("time_ms", Facts, ranked.time_ms, &as_real),
    NAMED_FIELD("range", Facts, ranked.range, &as_range, FLAT),
    NAMED_FIELD("specialized", Facts, ranked.specialized, &as_strings),
    FIELD(Facts, role, &as_text),
    FIELD(Facts, rebuilt, &as_flag),
    FIELD(Facts, has_ptx, &as_flag),
    FIELD(Facts, unchecked, &as_flag),
    FIELD(Facts, skipped, &as_pairs));

static Rows facts_of(const View *view) {
    Arena *arena = view->arena;
    Rows lines = {0};
    EACH(shipped, view->shipment->variants) {
        const char *role = shipped_is_specialized(shipped) ? "specialized"
                           : shipped->entry->dispatch      ? "member"
                           : shipped->is_reserve           ? "reserve"
                           : shipped->rank                 ? "runner-up"
                                                           : "winner";
        Facts facts = {shipped->entry->gpu.name, shipped_size(shipped),
                       *shipped->ranked,         role,
                       shipped->rebuilt,         shipped->portable.builds.count > 0,
                       shipped->unchecked,       shipped->entry->checks.skipped};
        add_line(arena, &lines, "%s",
                 text_c_literal(arena, arena_format(arena, "%s%s", lines.count ? ", " : "",
                                                    encode_line(arena, TYPED(as_facts, &facts)))));
    }
    return lines;
}

bool view_program(View *view, Blobs *blobs, Error *error) {
    Arena *arena = view->arena;
    const Shipment *shipment = view->shipment;
    Items items = items_of(arena, &shipment->variants.items[0].variant.plan);
    Rows variants = {0};
    Strings names = {0};
    const char *timer = blob_of_image(blobs, arena, "timer", shipment->timer, error);
    const char *portable_timer =
        blob_of_image(blobs, arena, "timer", shipment->portable_timer, error);
    if (items.count > MAX_ITEMS)
        return fail(error, ERROR_INPUT,
                    "%s: the arguments and the fields of structs come to more than %d",
                    view->job->path, MAX_ITEMS);
    EACH(shipped, shipment->variants)
        if (!timer || !portable_timer || !add_variant(view, blobs, shipped, &variants, error))
            return false;
    EACH(name, view->job->size_names)
        strings_add(&names, arena, text_c_literal(arena, *name));
    EACH(item, items)
        EACH(axis, item->argument->strided)
            strings_add(&names, arena,
                        text_c_literal(arena, c_stride_name(arena, item->argument, *axis)));
    describe_items(view, items);
    view_define(view, M4_TEXT("public_name", job_public_name(view->job)),
                M4_TEXT("entry", view->job->group
                                     ? arena_format(arena, "gs_main_%s", view->job->name)
                                     : "main"),
                M4_FLAG("needs_files", shipment->has_python_init));
    view_define(view, M4_TEXT("size_names", names.count ? text_join(arena, names, ", ") : "NULL"),
                M4_TEXT("first_size", c_size(view, view->job->sizes.items[0])),
                M4_TEXT("timer", timer), M4_TEXT("portable_timer", portable_timer),
                M4_NUMBER("least_driver", least_driver(view)), M4_ROWS("json", facts_of(view)),
                M4_FLAG("graph", view->job->graph), M4_ROWS("variants", variants),
                M4_ROWS("summary", summary_of(view)), M4_FLAG("flush", view->job->flush),
                M4_FLAG("has_init", shipment_helper(shipment, "init")),
                M4_FLAG("has_reference", shipment_helper(shipment, "reference")));
    return true;
}
