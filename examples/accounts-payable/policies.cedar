permit (principal, action, resource);

@id("over-5000-euros") @risk("0.9")
permit (principal, action == Action::"pay", resource) when { context.arguments.cents > 500000 };
