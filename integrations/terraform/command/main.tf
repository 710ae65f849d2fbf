# Builds the command line that the two other modules run.

variable "program" { type = string }
variable "gate" { type = string }
variable "config" { type = string }
variable "facts" { type = list(string) }
variable "hosts" {
  type    = list(string)
  default = []
}
variable "via" {
  type    = string
  default = null
}
variable "wait" {
  type    = number
  default = null
}
variable "arguments" { type = list(string) }
variable "command_prefix" { type = list(string) }

locals {
  is_cluster = length(var.facts) > 0 || (length(var.hosts) > 0 && var.config == null)
  options    = concat([for host in var.hosts : "--host=${host}"], var.via == null ? [] : ["--via=${var.via}"], var.wait == null ? [] : ["--wait=${var.wait}"])
  subject    = local.is_cluster ? concat(["cluster", var.gate], var.facts) : concat([var.gate], var.config == null ? [] : ["--config", var.config])
  words      = concat([var.program], local.subject, local.options, var.arguments)
  # ssh joins its words and hands them to a shell.
  reaches_a_shell = contains([for word in var.command_prefix : basename(word)], "ssh")
}

output "words" {
  value = concat(var.command_prefix, [for word in local.words : local.reaches_a_shell ? "'${replace(word, "'", "'\\''")}'" : word])
}
