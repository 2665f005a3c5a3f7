"""What every layer uses: parameter classes, distributions, input files and plug-ins."""
