/* The tokenizer, and the declarations that are found with it. */
#include "compile/source/declarations.h"
#include "compile/source/scan.h"
#include "compile/source/slice.h"
#include "unit.h"

static const char *spelled(const char *text, Arena *arena) {
    Strings words = {0};
    for (Token token; (token = token_next(&text)).length;)
        strings_add(&words, arena, token_text(token, arena));
    return text_join(arena, words, "|");
}

TEST(comments_and_continuations_are_gaps_and_literals_are_whole) {
    const char *cases[][2] = {
        {"a /* \n */ b // c \\ \n d\ne", "a|b|\n|e"},
        {"1'000 'a' '\"' \"/*\\\"\" x", "1'000|'a'|'\"'|\"/*\\\"\"|x"},
        {"R\"x(a\n)\" //)x\" FOOR\"(\"", "R\"x(a\n)\" //)x\"|FOOR|\"(\""},
        {"don't\nend /* open", "don|'t|\n|end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        assert_string_equal(spelled(cases[i][0], &arena), cases[i][1]);
    }
}

TEST(a_line_keeps_its_number_and_an_include_is_found_among_comments) {
    SCOPED_ARENA(arena);
    Lines lines =
        lines_of("/*\n#include <no>\n*/\n\n#define A\\\nB 1\n/**/ # include /**/ \"a.h\"", &arena);
    assert_int_equal(lines.count, 2);
    assert_string_equal(lines.items[0].text, "#define AB 1");
    assert_int_equal(lines.items[1].number, 7);
    assert_string_equal(scan_included_by(lines.items[1].text, &arena), "\"a.h");
}

/* Each function, as scope, name and parameters. */
static const char *functions_of(const char *text, Arena *arena) {
    Declarations all = {0};
    Buffer found = {0};
    declarations_add(&all, text, arena);
    EACH(own, all) {
        if (own->name)
            buffer_format(&found, "%s%s%s", own->scope, token_text(*own->name, arena),
                          own->body.count ? "{}" : ";");
        EACH(parameter, own->parameters)
            buffer_format(&found, "[%s]", tokens_text(*parameter, arena));
    }
    return buffer_finish(&found, arena);
}

TEST(functions_are_found_in_any_scope_and_behind_any_attribute) {
    const char *cases[][2] = {
        {"namespace a::b { namespace { extern \"C\" { __global__ void k(void) {} } } void f(); } "
         "void g(int) {}",
         "a::b::k{}a::b::f;g{}[int]"},
        {"template <class T = P<1, 2>, int N = (1 > 2)> __global__ void __launch_bounds__(N)\n"
         "k(Pair<T, int> *p, float a[2][3], int n = f(1, 2)) { if (n) { return; } }",
         "k{}[Pair<T, int> *p][float a[2][3]][int n = f(1, 2)]"},
        {"template <> __global__ void k<Tile<4>>(float *x) {}", "k{}[float *x]"},
        {"struct S { void f() {} } s; int x = g(1); MACRO(y)\nvoid h() {}", "h{}"},
        {"#define OPEN {\nS operator+(S a) { return a; } void f() { \"}\"; }", "f{}"},
        {"void f() { {", "f;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_ARENA(arena);
        assert_string_equal(functions_of(cases[i][0], &arena), cases[i][1]);
    }
}

TEST(any_jumble_of_tokens_is_read_to_its_end) {
    Strings pieces = STRINGS("{", "}", "(", ")", "<", ">", "[", "]", ";", ",", "=", "\n", "#",
                             "define ", "template ", "namespace ", "extern ", "\"C\"", "operator",
                             "k ", "/*", "R\"(", "\\", "'", "inline ");
    Random random = {1};
    for (int round = 0; round < 3000; round++) {
        SCOPED_ARENA(arena);
        Buffer text = {0};
        Declarations all = {0};
        for (uint64_t count = 1 + random_below(&random, 24); count--;)
            buffer_put(&text, pieces.items[random_below(&random, pieces.count)]);
        const char *whole = buffer_finish(&text, &arena);
        declarations_add(&all, whole, &arena);
        EACH(own, all)
            assert_true(own->tokens.count &&
                        own->tokens.items[own->tokens.count - 1].start < whole + strlen(whole));
    }
}

TEST(a_slice_keeps_what_the_kernel_reaches_and_every_line) {
    SCOPED_ARENA(arena);
    const char *text = "#define CALL by_macro()\n"
                       "enum Kind { ROUND };\n"
                       "struct Unused {};\n"
                       "int by_macro() { return ROUND; }\n"
                       "int by_parameter() { return 1; }\n"
                       "Pair operator+(Pair a, Pair b) { return a; }\n"
                       "void k() { CALL; }\n"
                       "int main() {\n#if 1\nk();\n#endif\n}\n";
    Unit unit = {.kernels = STRINGS("k")};
    pairs_set(&unit.parameters, &arena, "WAY", "by_parameter");
    const char *sliced = slice_source(&unit, text, SLICE_EVERYTHING, &arena);
    Strings kept = STRINGS("enum Kind", "int by_macro", "int by_parameter", "operator+", "#endif");
    EACH(part, kept)
        assert_ptr_equal(strstr(sliced, *part), sliced + (strstr(text, *part) - text));
    assert_true(!strstr(sliced, "main") && !strstr(sliced, "Unused"));
    assert_contains(slice_source(&unit, text, SLICE_FUNCTIONS, &arena), "Unused");
}

RUN_ALL(RUN(a_slice_keeps_what_the_kernel_reaches_and_every_line),
        RUN(comments_and_continuations_are_gaps_and_literals_are_whole),
        RUN(a_line_keeps_its_number_and_an_include_is_found_among_comments),
        RUN(functions_are_found_in_any_scope_and_behind_any_attribute),
        RUN(any_jumble_of_tokens_is_read_to_its_end))
