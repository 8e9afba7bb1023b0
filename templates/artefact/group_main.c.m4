/* M_name: the executable. Made by Gridsmith from M_script; edits will be lost. */
#include "runtime/program/cases.c"

M_cases([|int gs_main_[||]M_case[||](int count, char **words);
|])
int main(int count, char **words) {
    const gs_axis axes[] = {M_axes([|{"M_axis", "M_values"}, |]){0}};
    const gs_case cases[] = {
M_cases([|        {gs_main_[||]M_case, (const char *const[]){M_words}},
|])        {0},
    };
    return gs_run_case("M_name", axes, cases, count, words);
}
