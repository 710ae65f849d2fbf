# Gates a node when it is created or replaced. It runs at apply, so a dead broker never blocks the
# plan that replaces it. Make whatever formats or starts the node depend on this module.

terraform {
  required_version = ">= 1.4"
}

variable "triggers" {
  description = "The gate is asked again when this changes: give it the instance's or the disk's id."
  type        = any
  default     = null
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
  arguments      = concat(var.arguments, ["--output", "text"])
  command_prefix = var.command_prefix
}

resource "terraform_data" "gate" {
  triggers_replace = var.triggers

  # The provisioner runs the interpreter's words and then the command as one more, with no shell.
  provisioner "local-exec" {
    interpreter = slice(module.command.words, 0, length(module.command.words) - 1)
    command     = module.command.words[length(module.command.words) - 1]
  }
}

output "id" {
  description = "Known only once the gate has said go."
  value       = terraform_data.gate.id
}
