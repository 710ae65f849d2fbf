# Judges at plan time, and fails the plan unless the verdict is go.

terraform {
  required_version = ">= 1.4"
  required_providers {
    external = { source = "registry.terraform.io/hashicorp/external" }
  }
}

module "command" {
  source         = "../command"
  program        = var.program
  gate           = var.gate
  config         = var.config
  facts          = var.facts
  hosts          = var.hosts
  via            = var.via
  wait           = var.wait
  arguments      = concat(var.arguments, ["--output", "terraform"])
  command_prefix = var.command_prefix
}

data "external" "verdict" {
  program = module.command.words

  lifecycle {
    postcondition {
      condition     = self.result.verdict == "go"
      error_message = self.result.summary
    }
  }
}

output "report" {
  description = "The JSON report, decoded."
  value       = jsondecode(data.external.verdict.result.report)
}
