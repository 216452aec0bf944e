"""Write clips and reels as MP4, by copying where that is safe and by encoding otherwise."""

from edgesport.media.writing.points import LONGEST_PADDING, CopyPoints, copy_points
from edgesport.media.writing.reel import can_copy, write_highlights

__all__ = ["LONGEST_PADDING", "CopyPoints", "can_copy", "copy_points", "write_highlights"]
