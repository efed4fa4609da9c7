#pragma once

#include <vector>

#include "lib/record/filter.h"
#include "viewer-cli/client/client.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/subcommand.h"

namespace shaderlog::cli {

// Hidden, unless the filter can select several runs.
Column RunIdColumn(const Filter& filter);

// A command that lists what its filters select on stdout, as a table or as JSON lines.
class ListingCommand : public Subcommand {
 public:
  // -o, and every filter.
  Syntax Declare() override;
  int Execute(const Places& places) final;

 protected:
  std::vector<FilterTerm> terms_;
  Filter filter_;  // The terms, parsed by Execute.
  bool json_ = false;

 private:
  virtual std::vector<Column> Columns() const = 0;
  virtual void List(Client& client, Listing& listing) = 0;
};

}  // namespace shaderlog::cli
