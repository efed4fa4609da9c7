// Compiles fmt into the project, once. The layer can't link the shared library, which may clash with the
// program's own copy, and header-only mode would compile it again in every file.
#include <fmt/format-inl.h>

template auto fmt::detail::thousands_sep_impl<char>(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl<char>(locale_ref) -> char;
