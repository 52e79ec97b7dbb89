"""What tasks measure in an episode. These files load the emulator, which a host lacks."""
