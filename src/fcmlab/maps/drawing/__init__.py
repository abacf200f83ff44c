"""Pictures of maps. `draw_graph` and `draw_heat_map` fit the axes that they are given."""

from fcmlab.maps.drawing.charts import lever_chart
from fcmlab.maps.drawing.graph import draw_graph, graph_figure
from fcmlab.maps.drawing.heat_map import draw_heat_map, heat_map_figure

__all__ = ["draw_graph", "draw_heat_map", "graph_figure", "heat_map_figure", "lever_chart"]
