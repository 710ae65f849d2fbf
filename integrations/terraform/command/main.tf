# Builds the command line that the two other modules run.

variable "program" { type = string }
variable "gate" { type = string }
variable "config" { type = string }
variable "facts" { type = list(string) }
variable "arguments" { type = list(string) }
variable "command_prefix" { type = list(string) }

locals {
  subject = length(var.facts) > 0 ? concat(["cluster", var.gate], var.facts) : concat([var.gate], var.config == null ? [] : ["--config", var.config])
  words   = concat([var.program], local.subject, var.arguments)
  # ssh joins its words and hands them to a shell.
  reaches_a_shell = contains([for word in var.command_prefix : basename(word)], "ssh")
}

output "words" {
  value = concat(var.command_prefix, [for word in local.words : local.reaches_a_shell ? "'${replace(word, "'", "'\\''")}'" : word])
}
