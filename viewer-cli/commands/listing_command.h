#pragma once

#include <vector>

#include "lib/record/filter.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/subcommand.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {

// Returns the column of run ids, which is hidden unless the filter can select several runs.
Column RunIdColumn(const Filter& filter);

// The base class of the commands that list what their filters select, as a table or as JSON lines on stdout.
class ListingCommand : public Subcommand {
 public:
  // Declares -o, and every filter.
  Syntax Declare() override;
  int Execute(const Endpoints& endpoints) final;

 protected:
  std::vector<FilterTerm> terms_;
  Filter filter_;  // The terms, parsed by Execute.
  bool json_ = false;

 private:
  virtual std::vector<Column> Columns() const = 0;
  virtual void List(Client& client, Listing& listing) = 0;
};

}  // namespace shaderlog::cli
