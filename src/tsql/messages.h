#pragma once

#include "base/error.h"
#include "scalar/length_check.h"

namespace tarn::messages {

constexpr Message syntax_message(int number, std::string_view format) { return {number, format, Aborts::Batch, 15}; }

// Lexing and parsing
inline constexpr auto incorrect_syntax = syntax_message(102, "Incorrect syntax near '{}'.");
inline constexpr auto name_too_long =
    syntax_message(103, "The name that starts with '{}' is over 128 characters long.");
inline constexpr auto unclosed_quote = syntax_message(105, "Unclosed quotation mark after '{}'.");
inline constexpr auto unclosed_comment = syntax_message(113, "A comment lacks its closing '*/'.");
inline constexpr auto too_many_prefixes = syntax_message(117, "The name '{}' has too many parts.");
inline constexpr auto positional_after_named =
    syntax_message(119, "After one argument is passed as '@name = value', all later ones must be.");
inline constexpr auto length_too_large = syntax_message(131, "The length {} is over the limit of {} for {}.");
inline constexpr auto variable_redeclared = syntax_message(134, "The variable '{}' is already declared in this batch.");
inline constexpr auto break_outside_loop = syntax_message(135, "BREAK is allowed only inside WHILE.");
inline constexpr auto continue_outside_loop = syntax_message(136, "CONTINUE is allowed only inside WHILE.");
inline constexpr auto undeclared_variable = syntax_message(137, "Must declare the scalar variable \"{}\".");
inline constexpr auto assignment_with_retrieval =
    syntax_message(141, "A SELECT that assigns to variables cannot also return columns.");
inline constexpr auto incorrect_syntax_at_keyword = syntax_message(156, "Incorrect syntax near the keyword '{}'.");
inline constexpr auto float_out_of_range = syntax_message(168, "The number {} is out of the range of float.");
inline constexpr auto output_of_constant = syntax_message(179, "Only a variable can be passed with OUTPUT.");
inline constexpr auto scale_over_precision = syntax_message(192, "The scale {} is greater than the precision {}.");
inline constexpr auto nested_too_deeply =
    syntax_message(191, "The statement is nested more than {} levels deep. Break it into smaller queries.");
inline constexpr Message unknown_type{243, "Type {} is not a defined system type."};
inline constexpr Message type_takes_no_length{291, "The type {} takes no such length, precision or scale."};
inline constexpr auto invalid_length = syntax_message(1001, "A length or precision of 0 is not valid.");
inline constexpr auto invalid_scale = syntax_message(1002, "The scale {} is not valid for {}.");
inline constexpr auto number_out_of_range = syntax_message(1007, "The number '{}' has more than 38 digits.");
inline constexpr auto money_out_of_range = syntax_message(151, "'{}' is not a valid money value.");
inline constexpr auto empty_name = syntax_message(1038, "A name is missing or empty.");
inline constexpr Message precision_too_large{2750, "The precision {} is over the limit of {}."};
inline constexpr auto not_a_condition =
    syntax_message(4145, "A condition is expected near '{}', but the expression is a value.");
inline constexpr auto rethrow_outside_catch =
    syntax_message(10704, "THROW without arguments is allowed only inside CATCH.");
inline constexpr auto top_with_offset = syntax_message(10741, "TOP and OFFSET cannot be used in the same query.");
inline constexpr Message unknown_hint{321, "'{}' is not a recognized hint."};
inline constexpr Message invalid_as_of{
    22440, "The timestamp '{}' is not valid. Write it in UTC as yyyy-MM-ddTHH:mm:ss[.fff]."};

// Names
inline constexpr auto unknown_prefix = syntax_message(107, "The prefix '{}' names no table or alias of the query.");
inline constexpr auto unknown_function = syntax_message(195, "'{}' is not a recognized built-in function name.");
inline constexpr Message invalid_column{207, "Invalid column name '{}'."};
inline constexpr Message invalid_object{208, "Invalid object name '{}'."};
inline constexpr Message ambiguous_column{209, "Ambiguous column name '{}'."};
inline constexpr Message duplicate_common_table{239, "The common table expression '{}' is defined twice."};
inline constexpr Message star_without_table{263, "SELECT * needs a table to select from."};
inline constexpr Message duplicate_alias{1011, "The alias '{}' is used more than once in a FROM clause."};
inline constexpr Message duplicate_table{1013, "Two tables in a FROM clause are both named '{}'. Give them aliases."};
inline constexpr Message unbound_identifier{4104, "The multi-part identifier \"{}\" could not be bound."};
inline constexpr Message unknown_user_function{4121, "Cannot find the function \"{}\"."};
inline constexpr Message duplicate_view_column{4506, "The column '{}' appears more than once in the view '{}'."};
inline constexpr Message unnamed_view_column{4511, "Column {} of the view '{}' has no name."};
inline constexpr Message unnamed_column{8155, "Column {} of '{}' has no name."};
inline constexpr Message duplicate_column{8156, "The column '{}' appears more than once in '{}'."};
inline constexpr Message too_few_column_names{8158, "'{}' has more columns than its column list names."};
inline constexpr Message too_many_column_names{8159, "'{}' has fewer columns than its column list names."};

// Expressions
inline constexpr Message subquery_has_many_columns{
    116, "A subquery that is not under EXISTS must select exactly one expression."};
inline constexpr auto wrong_argument_count = syntax_message(174, "The {} function requires {} argument(s).");
inline constexpr auto wrong_argument_range = syntax_message(189, "The {} function requires {} to {} arguments.");
inline constexpr Message split_separator{214, "The separator of STRING_SPLIT must be one character."};
inline constexpr Message incomparable_types{402, "The types {} and {} cannot be compared."};
inline constexpr Message unsortable_type{306, "Values of type {} cannot be compared, sorted or grouped."};
inline constexpr Message collate_on_non_text{447, "COLLATE cannot be applied to {}."};
inline constexpr auto invalid_date_part =
    syntax_message(1023, "The first argument of {} must be a date part, such as day.");
inline constexpr Message coalesce_of_nulls{4127, "At least one argument of COALESCE must not be the NULL constant."};
inline constexpr Message nullif_of_null{4151, "The first argument of NULLIF cannot be the NULL constant."};
inline constexpr Message invalid_argument_value{4199, "The value {} is not valid for argument {} of {}."};
inline constexpr Message invalid_argument_type{8116, "The type {} is not valid for argument {} of {}."};
inline constexpr Message invalid_operand_type{8117, "Operand data type {} is invalid for {} operator."};
inline constexpr Message case_of_nulls{8133, "At least one result of a CASE must not be the NULL constant."};

// Grouping and windows
inline constexpr Message aggregate_of_aggregate{130, "An aggregate cannot be taken of an aggregate or a subquery."};
inline constexpr auto aggregate_in_group_by = syntax_message(144, "GROUP BY cannot hold an aggregate or a subquery.");
inline constexpr auto misplaced_aggregate =
    syntax_message(147, "An aggregate is not allowed here. Filter on aggregates in HAVING.");
inline constexpr auto constant_group_key =
    syntax_message(164, "Each GROUP BY expression must use a column of the query's own tables.");
inline constexpr auto misplaced_window =
    syntax_message(4108, "Window functions are allowed only in SELECT, QUALIFY and ORDER BY.");
inline constexpr auto nested_window =
    syntax_message(4109, "A window function cannot be used inside another window function or an aggregate.");
inline constexpr auto window_needs_order =
    syntax_message(4112, "The function '{}' needs an OVER clause with ORDER BY.");
inline constexpr auto not_a_window_function = syntax_message(4113, "The function '{}' cannot take an OVER clause.");
inline constexpr auto window_redefined =
    syntax_message(4123, "The window '{}' already has a clause that OVER gives again.");
inline constexpr Message invalid_frame{4193, "The window frame starts after it ends."};
inline constexpr Message range_with_offset{4194, "RANGE takes only UNBOUNDED and CURRENT ROW."};
inline constexpr Message window_order_by_position{5308, "A window's ORDER BY cannot use a column position."};
inline constexpr auto unknown_window = syntax_message(5362, "The window '{}' is not defined.");
inline constexpr Message ungrouped_in_select{
    8120, "Column '{}' is invalid in the select list because it is neither grouped nor aggregated."};
inline constexpr Message ungrouped_in_having{
    8121, "Column '{}' is invalid in HAVING because it is neither grouped nor aggregated."};
inline constexpr Message ungrouped_in_order{
    8127, "Column '{}' is invalid in ORDER BY because it is neither grouped nor aggregated."};
inline constexpr Message grouping_of_non_key{8161, "Each argument of {} must be an expression of GROUP BY."};
inline constexpr Message invalid_percentile{8727, "The fraction of {} must be a constant from 0 to 1."};
inline constexpr Message variable_separator{8733, "The separator of STRING_AGG must be a literal or a variable."};
inline constexpr Message qualify_without_window{
    8826, "QUALIFY needs a window function in its condition, the select list or ORDER BY."};
inline constexpr Message string_agg_too_long{
    9829, "The result of STRING_AGG is over 8000 bytes. Cast its input to a (max) type.", Aborts::Statement};
inline constexpr Message too_many_grouping_sets{10703, "A query can have at most {} grouping sets."};
inline constexpr auto frame_not_allowed = syntax_message(10752, "The function '{}' cannot take a window frame.");
inline constexpr auto needs_over = syntax_message(10753, "The function '{}' needs an OVER clause.");
inline constexpr auto needs_within_group =
    syntax_message(10754, "The function '{}' needs WITHIN GROUP with one ORDER BY expression.");
inline constexpr auto frame_needs_order = syntax_message(10756, "A window frame needs ORDER BY.");
inline constexpr auto clause_not_allowed = syntax_message(10757, "The function '{}' cannot take {}.");
inline constexpr auto distinct_with_over = syntax_message(10759, "DISTINCT is not allowed with OVER in '{}'.");
inline constexpr Message negative_offset{8730, "The offset of LAG or LEAD cannot be negative.", Aborts::Statement};
inline constexpr auto invalid_tile_count = syntax_message(4116, "NTILE takes a positive int or bigint.");

// Queries
inline constexpr Message order_not_in_union{
    104, "With UNION, INTERSECT or EXCEPT, ORDER BY items must be in the select list."};
inline constexpr Message order_position_out_of_range{108, "The ORDER BY position {} is not in the select list."};
inline constexpr auto negative_top = syntax_message(127, "A TOP or FETCH count cannot be negative.");
inline constexpr auto order_not_in_distinct =
    syntax_message(145, "With SELECT DISTINCT, ORDER BY items must be in the select list.");
inline constexpr Message set_width_mismatch{
    205, "Queries joined by UNION, INTERSECT or EXCEPT must have the same number of columns."};
inline constexpr Message recursion_type_mismatch{
    240, "The anchor and the recursive part of '{}' give column {} different types."};
inline constexpr Message recursion_without_anchor{246, "The recursive query '{}' has no anchor."};
inline constexpr Message recursion_without_union{252, "The recursive query '{}' needs UNION ALL at its top level."};
inline constexpr Message recursion_referenced_twice{253, "A recursive part of '{}' refers to it more than once."};
inline constexpr Message recursion_limit_too_large{310, "MAXRECURSION cannot be over 32767."};
inline constexpr Message constant_order_key{408, "ORDER BY item {} is a constant."};
inline constexpr Message recursion_restriction{467, "The recursive part of a common table expression cannot have {}."};
inline constexpr Message recursion_exhausted{530, "The maximum recursion {} was reached before the statement finished.",
                                             Aborts::Statement};
inline constexpr auto variable_order_key =
    syntax_message(1008, "ORDER BY item {} is a variable, which cannot stand for a column.");
inline constexpr auto invalid_top = syntax_message(1014, "A TOP or FETCH clause has a value that is not valid.");
inline constexpr auto invalid_percent = syntax_message(1031, "A percentage must be from 0 to 100.");
inline constexpr auto order_in_subquery =
    syntax_message(1033, "ORDER BY needs TOP or OFFSET in a subquery, derived table or common table expression.");
inline constexpr auto non_integer_top =
    syntax_message(1060, "The row count of TOP, OFFSET or FETCH must be an integer.");
inline constexpr auto ties_without_order = syntax_message(1062, "TOP WITH TIES needs ORDER BY.");
inline constexpr auto too_many_columns = syntax_message(1056, "A select list can have at most {} columns.");
inline constexpr Message values_width_mismatch{10709, "Each row of VALUES must have the same number of columns."};
inline constexpr auto negative_row_offset = syntax_message(10742, "OFFSET cannot be negative.");
inline constexpr auto empty_fetch = syntax_message(10744, "FETCH must take at least one row.");
inline constexpr Message masked_into_partial{
    47204, "Setting '{}' from a masked value needs the UNMASK permission, since its own mask shows part of it."};
inline constexpr Message views_too_deep{217, "Views and functions can nest at most {} levels deep."};

// Changing rows
inline constexpr auto too_few_values = syntax_message(109, "The INSERT names more columns than VALUES has values.");
inline constexpr auto too_many_values = syntax_message(110, "The INSERT names fewer columns than VALUES has values.");
inline constexpr auto too_few_selected = syntax_message(120, "The INSERT names more columns than the query gives.");
inline constexpr auto too_many_selected = syntax_message(121, "The INSERT names fewer columns than the query gives.");
inline constexpr Message values_do_not_match_table{213, "{} values are given for a table that takes {}."};
inline constexpr Message column_assigned_twice{264, "The column '{}' is given a value more than once."};
inline constexpr Message computed_assigned{271, "The column '{}' cannot be given a value, because it is computed."};
inline constexpr Message computed_from_computed{1759, "The computed column '{}' cannot be used in another, '{}'."};
inline constexpr Message explicit_identity{
    544, "Cannot insert an explicit value for the identity column of '{}' while IDENTITY_INSERT is OFF.",
    Aborts::Statement};
inline constexpr Message identity_missing{545, "The identity column of '{}' needs a value while IDENTITY_INSERT is ON.",
                                          Aborts::Statement};
inline constexpr Message derived_column_assigned{4406, "The column '{}' is computed by a query, so it cannot be set."};
inline constexpr auto merge_clause_unreachable =
    syntax_message(5324, "In MERGE, a WHEN clause cannot follow one of the same kind that has no condition.");
inline constexpr Message identity_needs_column_list{
    8101, "An explicit value for the identity column of '{}' needs a column list and IDENTITY_INSERT ON."};
inline constexpr Message identity_updated{8102, "Cannot update identity column '{}'."};
inline constexpr Message ambiguous_target{8154, "The table '{}' is ambiguous."};
inline constexpr auto subquery_in_output = syntax_message(10705, "OUTPUT cannot hold a subquery.");
inline constexpr auto merge_action_misplaced =
    syntax_message(10711, "'{}' is not allowed in this WHEN clause of MERGE.");
inline constexpr auto merge_action_repeated =
    syntax_message(10714, "In MERGE, two WHEN clauses of the same kind cannot have the same action.");

}  // namespace tarn::messages
