#pragma once

#include "base/error.h"

namespace tarn::messages {

inline constexpr Message printed{0, "{}", Aborts::Statement, 0};
inline constexpr Message database_changed{5701, "Changed database context to '{}'.", Aborts::Statement, 0};
inline constexpr Message table_not_listed{49010, "{} Its columns are not listed.", Aborts::Statement, 10};
inline constexpr Message view_not_listed{49803, "The columns of '{}' are not listed. {}", Aborts::Statement, 10};

inline constexpr Message unknown_system_variable{137, "Must declare the scalar variable \"{}\".", Aborts::Batch, 15};
inline constexpr Message unknown_option{195, "'{}' is not a SET option that Tarn knows.", Aborts::Batch, 15};
inline constexpr Message invalid_option_value{102, "Incorrect syntax near '{}'.", Aborts::Batch, 15};
inline constexpr Message invalid_delay{148, "'{}' is not a valid time for WAITFOR.", Aborts::Batch, 15};
inline constexpr Message unknown_database{911, "Database '{}' does not exist."};
inline constexpr Message invalid_date_format{2741, "SET DATEFORMAT date order '{}' is invalid.", Aborts::Statement};
inline constexpr Message invalid_date_first{2742, "SET DATEFIRST {} is out of range.", Aborts::Statement};
inline constexpr Message login_database{4060, "Cannot open database \"{}\" requested by the login.", Aborts::Batch, 11};
inline constexpr Message too_many_sessions{17809, "The limit of {} sessions has been reached.", Aborts::Batch, 20};
inline constexpr Message linked_server{7202, "Cannot reach the server '{}': Tarn has no linked servers."};

// Procedures
inline constexpr Message missing_argument{201, "The procedure {} expects the parameter '{}'.", Aborts::Statement};
inline constexpr Message argument_type{214, "The procedure expects the parameter '{}' of type {}.", Aborts::Statement};
inline constexpr Message nesting_limit{217, "Procedures and dynamic batches can nest at most {} levels deep."};
inline constexpr Message unknown_procedure{2812, "Could not find stored procedure '{}'.", Aborts::Statement};
inline constexpr Message repeated_argument{8143, "The parameter '{}' is given more than once.", Aborts::Statement};
inline constexpr Message too_many_arguments{8144, "More arguments are given than there are parameters.",
                                            Aborts::Statement};
inline constexpr Message unknown_parameter{8145, "{} is not one of the parameters.", Aborts::Statement};
inline constexpr Message not_an_output{8162, "The parameter '{}' is not declared as OUTPUT.", Aborts::Statement};
inline constexpr Message missing_parameter{8178, "The parameterized query expects the parameter '{}'.",
                                           Aborts::Statement};
inline constexpr Message unknown_handle{8179, "Could not find prepared statement with handle {}.", Aborts::Statement};

// Transactions
inline constexpr Message save_without_transaction{628, "SAVE TRANSACTION needs an open transaction.",
                                                  Aborts::Statement};
inline constexpr Message commit_without_transaction{3902, "COMMIT has no matching BEGIN TRANSACTION.",
                                                    Aborts::Statement};
inline constexpr Message rollback_without_transaction{3903, "ROLLBACK has no matching BEGIN TRANSACTION.",
                                                      Aborts::Statement};
inline constexpr Message transaction_doomed{3930, "The transaction has failed and can only be rolled back."};
inline constexpr Message doomed_at_batch_end{
    3998, "A failed transaction was open at the end of the batch, and is rolled back."};
inline constexpr Message unknown_savepoint{6401, "Cannot roll back {}: no transaction or savepoint has that name.",
                                           Aborts::Statement};

// Changing rows
inline constexpr Message null_not_allowed{
    515, "Cannot insert the value NULL into column '{}', table '{}'; column does not allow nulls. {} fails.",
    Aborts::Statement};
inline constexpr Message check_violated{
    547, "The {} statement conflicted with the CHECK constraint \"{}\" of table \"{}\".", Aborts::Statement};
inline constexpr Message foreign_key_violated{
    547, "The {} statement conflicted with the FOREIGN KEY constraint \"{}\": table \"{}\" has no key {}.",
    Aborts::Statement};
inline constexpr Message reference_violated{
    547, "The {} statement conflicted with the REFERENCE constraint \"{}\": table \"{}\" refers to the key {}.",
    Aborts::Statement};
inline constexpr Message table_not_found{1088, "Cannot find the table \"{}\".", Aborts::Statement};
inline constexpr Message referenced_table_missing{1767, "The table that the foreign key '{}' refers to is gone.",
                                                  Aborts::Statement};
inline constexpr Message cascade_paths{
    1785,
    "The foreign keys' actions would reach the table '{}' in a cycle or by two paths. Give one of them NO ACTION."};
inline constexpr Message cascade_conflict{
    24556,
    "Snapshot isolation transaction aborted due to update conflict: another transaction added a row to '{}' that a "
    "foreign key's action would have reached. Retry the transaction."};
inline constexpr Message duplicate_key{
    2627, "Violation of {} constraint '{}'. Cannot insert duplicate key in object '{}'. The duplicate key value is {}.",
    Aborts::Statement, 14};
inline constexpr Message duplicate_in_index{
    2601, "Cannot insert duplicate key row in object '{}' with unique index '{}'. The duplicate key value is {}.",
    Aborts::Statement, 14};
inline constexpr Message duplicate_in_new_key{
    1505, "Cannot make '{}' unique, because the table '{}' has a duplicate key. The duplicate key value is {}.",
    Aborts::Statement};
inline constexpr Message temporary_in_view{4508, "A view cannot read the temporary table '{}'."};
inline constexpr Message bulk_unannounced{49804,
                                          "The rows of a bulk load must come right after an INSERT BULK statement."};
inline constexpr Message bulk_width{4804, "The rows of the bulk load have {} columns, and its INSERT BULK names {}."};
inline constexpr Message no_such_database{2702, "Database '{}' does not exist."};
inline constexpr Message table_without_identity{8106, "The table '{}' has no identity column.", Aborts::Statement};
inline constexpr Message identity_insert_taken{
    8107, "IDENTITY_INSERT is already ON for another table, so it cannot be for '{}'.", Aborts::Statement};
inline constexpr Message identity_overflow{8115, "The identity column '{}' has run out of {} values.",
                                           Aborts::Statement};
inline constexpr Message merge_repeats_row{
    8672, "The MERGE statement would update or delete one row more than once: it matches several source rows."};
inline constexpr Message merge_conflict{
    24556,
    "Snapshot isolation transaction aborted due to update conflict: another transaction added a row to '{}' that a "
    "MERGE would have matched. Retry the transaction."};

// THROW and RAISERROR
inline constexpr Message severity_too_high{2754, "A severity over 18 needs WITH LOG.", Aborts::Statement};
inline constexpr Message invalid_error_state{2756, "The state {} is not from 0 to 255.", Aborts::Statement};
inline constexpr Message log_denied{2778, "Only a member of sysadmin may give WITH LOG.", Aborts::Statement};
inline constexpr Message not_logged{49806, "WITH LOG writes to no log in Tarn.", Aborts::Statement, 10};
inline constexpr Message thrown_number_too_low{35100, "The number {} in THROW is below 50000."};

}  // namespace tarn::messages
