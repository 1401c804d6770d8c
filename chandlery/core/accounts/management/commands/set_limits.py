"""Sets an organization's limits from the command line."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import QuantityError, parse_bytes, parse_millicores
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.organizations import MAX_LIMIT, OrganizationLimits, set_limits
from chandlery.core.accounts.models import Organization

# A bare number is bytes here, but GiB on the page.
_MIN_MEMORY_BYTES = 2**20


class Command(BaseCommand):
    help = "Sets an organization's limits. 0 removes one; what is not given stays."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("organization")
        parser.add_argument("--services", type=int, help="the maximum number of services")
        parser.add_argument("--cpu", help="a budget, such as 16, which only warns")
        parser.add_argument("--memory", help="a budget, such as 64Gi, which only warns")

    def handle(self, *args: Any, **options: Any) -> None:
        organization = Organization.objects.filter(slug=options["organization"]).first()
        if organization is None:
            raise CommandError(f"There is no organization {options['organization']}.")
        services, cpu, memory = (options[key] for key in ("services", "cpu", "memory"))
        try:
            limits = OrganizationLimits(
                organization.service_limit if services is None else services,
                organization.cpu_budget_millicores if cpu is None else parse_millicores(cpu),
                organization.memory_budget_bytes if memory is None else parse_bytes(memory),
            )
            if not all(0 <= limit <= MAX_LIMIT for limit in limits):
                raise CommandError("A limit cannot be negative, or that large. For none, give 0.")
            if memory and 0 < limits.memory_bytes < _MIN_MEMORY_BYTES:
                raise CommandError(f"--memory {memory} is less than 1Mi. Give a unit, as in 64Gi.")
            set_limits(command_line_origin(), organization, limits)
        except (QuantityError, ChandleryError) as error:
            raise CommandError(error) from error
        self.stdout.write(f"Set the limits of {organization.slug}.")
