/* Which edits to a source count as no change. */
#include "compile/source/comments.h"
#include "unit.h"

typedef const char *Stripper(const char *text, Arena *arena);

static bool are_alike(Stripper *strip, const char *left, const char *right) {
    SCOPED_ARENA(arena);
    const char *code = strip(left, &arena);
    return code && text_equal(code, strip(right, &arena));
}

TEST(comments_and_layout_in_c_do_not_count) {
    assert_true(are_alike(c_without_comments, "int a = 1;\nint b;\n",
                          "/* it's\n */\n\n  int  a /**/ = 1; // \"one\n\tint b;"));
    assert_true(are_alike(c_without_comments, "n = 1'000;\n", "n = 1'000; // many\n"));
}

TEST(what_only_looks_like_a_comment_in_c_counts) {
    const char *pairs[][2] = {
        {"s = \"// a\";", "s = \"// b\";"},
        {"s = \"\\\"/* a */\";", "s = \"\\\"/* b */\";"},
        {"c = '\"'; s = \"//a\";", "c = '\"'; s = \"//b\";"},
        {"s = R\"(\n// a\n)\";", "s = R\"(\n// b\n)\";"},
        {"// a \\\nx = 1;", "// a\nx = 1;"},
        {"#define A \\\n\nx", "#define A \\\nx"},
        {"#define A /*\n*/ 1", "#define A\n1"},
        {"#define F (x)", "#define F(x)"},
        {"a/**/b", "ab"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (are_alike(c_without_comments, pairs[i][0], pairs[i][1]))
            fail_msg("%s", pairs[i][0]);
}

TEST(python_keeps_its_indents_and_its_strings) {
    assert_true(
        are_alike(python_without_comments, "if a:\n    b\n", "# it's\nif a:  # \"\n\n    b"));
    const char *pairs[][2] = {
        {"if a:\n    b\n    c", "if a:\n    b\nc"},
        {"s = '#a'", "s = '#b'"},
        {"s = \"\"\"\n# a\n\"\"\"", "s = \"\"\"\n# b\n\"\"\""},
        {"s = f\"{d[\"#a\"]}\"", "s = f\"{d[\"#b\"]}\""},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (are_alike(python_without_comments, pairs[i][0], pairs[i][1]))
            fail_msg("%s", pairs[i][0]);
}

RUN_ALL(RUN(comments_and_layout_in_c_do_not_count), RUN(what_only_looks_like_a_comment_in_c_counts),
        RUN(python_keeps_its_indents_and_its_strings))
